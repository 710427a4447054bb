// graphlathe inspect MODEL
#include <algorithm>

#include "api/inspection.h"
#include "cli/command.h"
#include "draw/svg.h"
#include "formats/model_file.h"
#include "support/output_file.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

int run(const Arguments& arguments, System& system) {
  Model model = load_model(system, arguments.text("model"));
  if (arguments.has("svg")) {
    JobFiles files(system);
    add_model_inputs(files, model);
    files.add_output(arguments.text("svg"), "the drawing");
  }
  const Inspection inspection = inspect(model, by_name(arguments, "inputShapes"));
  if (arguments.has("svg")) write_file(system, arguments.text("svg"), draw::to_svg(draw::draw_model(model)));
  system.print(arguments.has("json") ? to_json(inspection) : to_table(inspection));
  return kDone;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "Shows the interface, ops, sizes and FLOPs, and why shapes are unknown",
          {
              {"model", "MODEL", Kind::Text, "", "The model"},
              *std::ranges::find(option_specs(), "inputShapes", &OptionSpec::key),
              {"json", "--json", Kind::Flag, "", "Print the same as JSON"},
              {"svg", "--svg", Kind::Text, "FILE", "Also draw the graph, with its shapes, to this file"},
          },
          run};
}

}  // namespace lathe
