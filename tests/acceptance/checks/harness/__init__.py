"""What all checks share: running the tool, comparing results, selecting items and reporting."""
