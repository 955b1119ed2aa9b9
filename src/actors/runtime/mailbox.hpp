#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <utility>

#include "actors/runtime/doorbell.hpp"
#include "actors/runtime/queue.hpp"

namespace hccl_diag::runtime {

/// An actor's bounded inbox. It must outlive its senders.
template <class Message>
class Mailbox {
 public:
  /// A handle to the actor. Its messages arrive in order, whichever threads it is used from, one at a time.
  class Sender {
   public:
    explicit Sender(Mailbox& mailbox) : mailbox_(&mailbox) {}

    /// Returns false, and destroys the message, if it would leave less than `keep_free` room for other senders.
    bool try_send(Message message, std::size_t keep_free = 0) {
      if (!token_ || !token_->valid()) token_.emplace(mailbox_->queue_);
      if (mailbox_->size_++ + keep_free >= mailbox_->capacity_ || !token_->valid() ||
          !mailbox_->queue_.enqueue(*token_, std::move(message))) {
        --mailbox_->size_;
        return false;
      }
      mailbox_->doorbell_.ring();
      return true;
    }

   private:
    Mailbox* mailbox_;
    /// It is made for the first message. The actor searches all tokens for its next message, and the senders of most
    /// devices never have one.
    std::optional<moodycamel::ProducerToken> token_;
  };

  explicit Mailbox(std::size_t capacity) : capacity_(capacity), queue_(0), receiver_(queue_) {}

  /// For the actor alone, as is the doorbell.
  bool try_receive(Message& message) {
    if (size_ == 0 || !queue_.try_dequeue(receiver_, message)) return false;
    --size_;
    return true;
  }
  Doorbell& doorbell() { return doorbell_; }

 private:
  std::size_t capacity_;
  std::atomic<std::size_t> size_ = 0;
  moodycamel::ConcurrentQueue<Message, TokenOnlyTraits> queue_;
  moodycamel::ConsumerToken receiver_;
  Doorbell doorbell_;
};

template <class Message>
using Sender = typename Mailbox<Message>::Sender;

}  // namespace hccl_diag::runtime
