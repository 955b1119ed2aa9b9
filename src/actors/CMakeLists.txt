hccl_diag_library(actors PUBLIC backends counters Asio::Asio ConcurrentQueue::ConcurrentQueue Threads::Threads)
