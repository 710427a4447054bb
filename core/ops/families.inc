// The function of each file in ops/families.
LATHE_FAMILY(constant_ops)
LATHE_FAMILY(reshape_ops)
LATHE_FAMILY(rearrange_ops)
LATHE_FAMILY(slicing_ops)
LATHE_FAMILY(indexing_ops)
LATHE_FAMILY(fill_ops)
LATHE_FAMILY(filter_ops)
