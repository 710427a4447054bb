// The default pipeline. Each pass is defined in the file of its name.
#include "passes/optimize.h"

namespace lathe {

Pass absorb_pads();
Pass absorb_transposes();
Pass fold_constants();
Pass fold_growing_constants();
Pass fold_scales();
Pass fuse_activations();
Pass fuse_normalizations();
Pass infer_shapes_pass();
Pass inline_functions(int64_t spare_bytes);
Pass legalize_types(const Options& options);
Pass merge_equal_constants();
Pass merge_equal_nodes();
Pass merge_equal_sizes();
Pass merge_moves();
Pass merge_projections();
Pass merge_scales();
Pass mix_precision(const PrecisionOptions& options);
Pass place_transposes();
Pass rebuild_sizes();
Pass regroup_rows();
Pass remove_dead_code();
Pass remove_needless_moves();
Pass remove_no_ops();
Pass restructure_branches();
Pass simplify_branches();
Pass simplify_broadcasts();
Pass simplify_casts();
Pass simplify_concats();
Pass simplify_elementwise();
Pass simplify_products();
Pass simplify_reductions();
Pass simplify_reshapes();
Pass simplify_sequences();
Pass simplify_slices();
Pass simplify_transposes();

namespace {

// A function's body has no types of its own, so mixed precision needs it inlined, and the file shrinks anyway.
constexpr int64_t kSpareForMixing = int64_t{1} << 24;

// After types have changed. Nothing here makes the file grow or moves a Cast.
PassGroup clean_up() {
  return PassGroup("clean-up", PassGroup::Mode::ToFixedPoint,
                   {simplify_casts(), remove_no_ops(), fold_constants(), merge_equal_constants(), merge_equal_nodes()});
}

}  // namespace

std::vector<PassGroup> default_pipeline(const Options& options) {
  const bool is_mixed = options.precision.type != DataType::Undefined;
  PassGroup simplify("simplify");
  simplify.add(remove_dead_code());
  simplify.add(inline_functions(is_mixed ? kSpareForMixing : 0));
  simplify.add(simplify_branches());
  simplify.add(simplify_sequences());
  // Before folding, which would copy a weight that an Identity shares.
  simplify.add(remove_no_ops());
  simplify.add(fold_constants());
  simplify.add(merge_equal_constants());
  simplify.add(merge_equal_sizes());
  simplify.add(merge_equal_nodes());
  simplify.add(restructure_branches());
  simplify.add(remove_needless_moves());
  simplify.add(simplify_broadcasts());
  simplify.add(simplify_concats());
  simplify.add(simplify_slices());
  simplify.add(simplify_reductions());
  simplify.add(merge_projections());
  simplify.add(simplify_reshapes());
  // After the passes that make targets constant, so that only the sizes which are still read are built.
  simplify.add(rebuild_sizes());
  simplify.add(regroup_rows());
  simplify.add(simplify_casts());
  simplify.add(simplify_transposes());
  simplify.add(place_transposes());
  simplify.add(absorb_transposes());
  simplify.add(merge_moves());
  // Before the arithmetic passes take the constants of their patterns.
  simplify.add(fuse_activations());
  simplify.add(fuse_normalizations());
  simplify.add(simplify_elementwise());
  simplify.add(absorb_pads());
  simplify.add(simplify_products());
  simplify.add(fold_scales());
  simplify.add(merge_scales());
  // Last, when it is clear what stays and what the file can afford.
  simplify.add(fold_growing_constants());

  std::vector<PassGroup> groups;
  const auto once = [&](std::string name, Pass pass) {
    groups.emplace_back(std::move(name), PassGroup::Mode::Once).add(std::move(pass));
  };
  once("prepare", cast_host_results(options.make_host_cast));
  groups.push_back(std::move(simplify));
  once("precision", mix_precision(options.precision));
  if (is_mixed) groups.push_back(clean_up());
  // After all that removes Casts, or makes nodes of its own.
  once("legalize", legalize_types(options));
  once("annotate", infer_shapes_pass());
  return groups;
}

}  // namespace lathe
