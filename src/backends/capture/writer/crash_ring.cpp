#include "backends/capture/writer/crash_ring.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "backends/capture/format/definitions.hpp"
#include "backends/capture/format/file_names.hpp"
#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

/// A multiple of every page size in use.
constexpr std::size_t extent_size = 64 << 10;

/// Passing the job's limit would raise SIGXFSZ on its thread.
bool fits_file_size_limit(std::size_t size) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size) return true;
  errno = EFBIG;
  return false;
}

std::unique_ptr<RingHeader> header_for(const ProcessInfo& process, const std::string& capture_directory) {
  auto header = std::make_unique<RingHeader>();
  header->magic = ring_magic;
  header->version = ring_version;
  header->anchors[0] = process.start;
  std::string definition;
  define_process(definition, process, 0);
  header->process_size = static_cast<std::uint32_t>(definition.copy(header->process, sizeof header->process));
  header->directory_size =
      static_cast<std::uint32_t>(capture_directory.copy(header->directory, sizeof header->directory));
  return header;
}

}  // namespace

void CommRing::note(const CardTime& seen) const {
  if (page_ == nullptr || seen.stream == 0) return;
  const auto fits = [&](const StreamPosition& one) { return one.stream == seen.stream || one.stream == 0; };
  StreamPosition* const position = std::ranges::find_if(page_->streams, fits);
  if (position == std::end(page_->streams)) return;
  position->stream = seen.stream;
  StreamPosition::Reached& reached = seen.stage == CardStage::arrived ? position->arrived : position->ended;
  reached.time = seen.time;
  std::atomic_ref(reached.numbers[seen.op.is_point_to_point() ? 1 : 0])
      .store(seen.op.number(), std::memory_order_release);
}

void CommRing::note(const CardNote& fact) const {
  if (page_ == nullptr || !is_known(fact.kind)) return;
  NoteSlot& slot = page_->notes[static_cast<std::size_t>(fact.kind) - 1];
  slot.code = fact.code;
  std::atomic_ref(slot.time).store(fact.time, std::memory_order_release);
}

// A thread keeps its slot. One that has none takes that of the span which ended first, and never an open one's.
void CommRing::note(const HostSpan& span) const {
  if (page_ == nullptr) return;
  SpanSlot* slot = std::ranges::find(page_->spans, span.thread, &SpanSlot::thread);
  if (slot == std::end(page_->spans)) {
    const auto lasts = [](const SpanSlot& one) { return one.begin != 0 && one.end == 0; };
    slot =
        std::ranges::min_element(page_->spans, {}, [&](const SpanSlot& one) { return std::pair(lasts(one), one.end); });
    if (lasts(*slot)) return;
  }
  std::atomic_ref(slot->begin).store(0, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
  slot->end = span.is_open ? 0 : span.end;
  slot->thread = span.thread;
  slot->activity = span.activity;
  std::atomic_ref(slot->begin).store(span.begin, std::memory_order_release);
}

std::unique_ptr<CrashRing> CrashRing::create(const std::string& shared_memory, const ProcessInfo& process,
                                             const std::string& capture_directory) {
  const std::unique_ptr<RingHeader> header = header_for(process, capture_directory);
  std::string path = shared_memory + '/' + live_ring_name(file_stem(process));
  Descriptor file =
      fits_file_size_limit(extent_size) ? Descriptor(path, O_RDWR | O_CREAT | O_EXCL, 0644) : Descriptor();
  if (!file) return nullptr;
  std::unique_ptr<CrashRing> ring(new CrashRing(std::move(path), std::move(file)));

  // Unlike flock, this lock is not inherited by forked children, who may outlive us.
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(ring->file_.number(), F_SETLK, &whole_file) != 0 ||
      !ring->file_.write_at(0, {reinterpret_cast<const char*>(header.get()), sizeof *header}) || !ring->grow()) {
    const int cause = errno;
    ring->remove_file();
    errno = cause;
    return nullptr;
  }
  ring->header_ = reinterpret_cast<RingHeader*>(ring->extents_.front());
  static_assert(sizeof(LossCounters) == sizeof(Loss));
  ring->loss_ = new (&ring->header_->loss) LossCounters;
  return ring;
}

CrashRing::~CrashRing() {
  for (char* extent : extents_) ::munmap(extent, extent_size);
}

// The space is allocated before it is mapped: a store to a page that shared memory cannot supply would be a SIGBUS.
bool CrashRing::grow() {
  const std::size_t offset = extents_.size() * extent_size;
  if (!fits_file_size_limit(offset + extent_size)) return false;
  do {
    errno = ::posix_fallocate(file_.number(), static_cast<off_t>(offset), extent_size);
  } while (errno == EINTR);
  if (errno != 0) return false;
  void* mapped =
      ::mmap(nullptr, extent_size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), static_cast<off_t>(offset));
  if (mapped == MAP_FAILED) return false;

  char* extent = extents_.emplace_back(static_cast<char*>(mapped));
  for (std::size_t at = offset == 0 ? sizeof(RingHeader) : 0; at < extent_size; at += sizeof(CommPage)) {
    free_pages_.push_back(reinterpret_cast<CommPage*>(extent + at));
  }
  return true;
}

CommRing CrashRing::add(const CommInfo& comm) {
  if (free_pages_.empty() && !grow()) {
    if (!std::exchange(has_warned_, true)) {
      warn(text("{}: cannot grow the crash ring: {}; a crash will lose the last ops of further communicators", path_,
                error_text(errno)));
    }
    return {};
  }
  CommPage* page = free_pages_.front();
  free_pages_.pop_front();

  std::atomic_ref(page->id).store(no_comm, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
  *page = {.rank = comm.rank,
           .size = comm.size,
           .global_rank = comm.global_rank,
           .device = comm.device,
           .observed = comm.observed,
           .role = comm.role,
           .identity = comm.identity};
  comm.name.copy(page->name, max_comm_name);
  std::atomic_ref(page->id).store(comm.id, std::memory_order_release);
  return CommRing(page);
}

InterpreterPage* CrashRing::add_interpreter() {
  CommPage* const page = add({}).page();
  return page == nullptr ? nullptr : new (page) InterpreterPage{.magic = InterpreterPage::own_magic};
}

void CrashRing::retire(CommRing ring) {
  if (ring.page() == nullptr) return;
  ring.page()->destroyed = 1;
  free_pages_.push_back(ring.page());
}

void CrashRing::note_alive(const Anchor& now) {
  if (is_noting_alive_.exchange(true)) return;
  const std::uint64_t count = header_->anchor_count + 1;
  header_->anchors[count % 2] = now;
  std::atomic_ref(header_->anchor_count).store(count, std::memory_order_release);
  is_noting_alive_ = false;
}

void CrashRing::note_exit(const Exit& exit) {
  header_->exit_status = exit.status;
  std::atomic_ref(header_->exit_time).store(exit.time, std::memory_order_release);
}

// It reads the file, because the list of extents belongs to whoever holds the caller's lock.
bool CrashRing::has_open_blocking_op() const {
  const auto is_open = [](const RingSlot& slot) {
    return slot.token != 0 && slot.ending == 0 && (slot.flags & RingSlot::blocking) != 0;
  };
  const int file = file_.number();
  static CommPage page;  // `_exit` calls this, perhaps on the small stack of a signal handler.
  for (off_t at = sizeof(RingHeader); ::pread(file, &page, sizeof page, at) == sizeof page; at += sizeof page) {
    if (page.id != no_comm && page.destroyed == 0 && std::ranges::any_of(page.slots, is_open)) return true;
  }
  return false;
}

void CrashRing::remove_file() const { ::unlink(path_.c_str()); }

}  // namespace hccl_diag::capture
