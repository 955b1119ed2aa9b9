find_package(pugixml REQUIRED)

hccl_diag_library(metrics_config PUBLIC pugixml::pugixml tools_input)
