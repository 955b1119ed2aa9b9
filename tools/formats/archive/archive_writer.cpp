#include "formats/archive/archive_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>

#include "io/error.hpp"

namespace hccl_diag::collectives {

ArchiveWriter::ArchiveWriter(Sink& out) : out_(out), archive_(archive_write_new(), archive_write_free) {
  const auto write = [](archive*, void* context, const void* bytes, std::size_t size) -> la_ssize_t {
    auto& self = *static_cast<ArchiveWriter*>(context);
    try {
      if (!self.is_abandoned_) self.out_.write({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (const std::exception&) {
      self.sink_failure_ = std::current_exception();
      return -1;
    }
  };
  check(archive_write_set_format_pax_restricted(archive_.get()) == ARCHIVE_OK);
  check(archive_write_add_filter_gzip(archive_.get()) == ARCHIVE_OK);
  // The job needs this host's cores, and captures are compact already.
  check(archive_write_set_filter_option(archive_.get(), "gzip", "compression-level", "1") == ARCHIVE_OK);
  check(archive_write_set_bytes_in_last_block(archive_.get(), 1) == ARCHIVE_OK);
  check(archive_write_open(archive_.get(), this, nullptr, write, nullptr) == ARCHIVE_OK);
}

ArchiveWriter::~ArchiveWriter() { is_abandoned_ = true; }

void ArchiveWriter::add(const std::string& name, std::string_view content) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  archive_entry_set_size(entry.get(), std::ssize(content));
  check(archive_write_header(archive_.get(), entry.get()) >= ARCHIVE_WARN);
  check(archive_write_data(archive_.get(), content.data(), content.size()) == std::ssize(content));
}

void ArchiveWriter::finish() { check(archive_write_close(archive_.get()) == ARCHIVE_OK); }

void ArchiveWriter::check(bool has_worked) const {
  if (sink_failure_) std::rethrow_exception(sink_failure_);
  if (has_worked) return;
  const char* const cause = archive_error_string(archive_.get());
  fail("cannot write the archive: {}", cause != nullptr ? cause : "no cause given");
}

}  // namespace hccl_diag::collectives
