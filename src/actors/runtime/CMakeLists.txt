hccl_diag_library(actor_runtime PUBLIC support Asio::Asio ConcurrentQueue::ConcurrentQueue Threads::Threads)
