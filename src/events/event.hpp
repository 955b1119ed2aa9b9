#pragma once

#include <variant>

#include "events/activity.hpp"
#include "events/card.hpp"
#include "events/op.hpp"
#include "events/task.hpp"

namespace hccl_diag {

/// Something that happened on one communicator.
using Event =
    std::variant<Op, OpDetail, OpMark, OpEnd, Step, Task, CcuDetail, Mc2Group, CardTime, CardNote, HostSpan, Activity>;

/// Joins lambdas into one visitor.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace hccl_diag
