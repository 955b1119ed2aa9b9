/* hccl-diag's own C API: what a communication library tells us besides the calls of <hccl/hccl_diag.h>.
 *
 * - Any thread may call any function. Nothing is kept of an argument once the call has returned.
 * - Start each struct from its _INIT macro. That fills in `size`, which lets later releases add fields.
 * - A null pointer, or a handle that is unknown or destroyed, gives HCCL_E_PTR; a bad value gives HCCL_E_PARA.
 *   A call that we could not record still succeeds, and is counted (hccl_diag_get_loss).
 */
#ifndef HCCL_DIAG_API_H
#define HCCL_DIAG_API_H

#include "../hccl/hccl_diag.h"
#include "card.h"
#include "comm.h"
#include "control.h"
#include "framework.h"
#include "op.h"
#include "task.h"

#endif
