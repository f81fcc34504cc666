#include "core/backend/worker/channel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.hpp"

namespace lockstep {
namespace {

static_assert(std::endian::native == std::endian::little, "frames and files are little-endian");

constexpr std::array<char, 4> magic{'L', 'K', 'S', 'T'};
constexpr std::uint32_t longest_header = 1U << 28U;

struct Prefix {
  std::array<char, 4> start = magic;
  std::uint32_t header_size = 0;
  std::int64_t payload_size = 0;
};

/// The arguments of sendmsg or recvmsg for some bytes, with room for one file descriptor.
struct SocketMessage {
  SocketMessage(void* data, std::size_t size) : part{data, size} {
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }

  void attach(int fd) {
    if (fd < 0) {
      message.msg_controllen = 0;
      return;
    }
    auto* entry = reinterpret_cast<cmsghdr*>(control.data());
    entry->cmsg_level = SOL_SOCKET;
    entry->cmsg_type = SCM_RIGHTS;
    entry->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(entry), &fd, sizeof fd);
  }

  Descriptor detach() {
    if ((message.msg_flags & MSG_CTRUNC) != 0) {
      throw OutOfMemory("too many arrays are open at once; raise the limit with ulimit -n");
    }
    int fd = -1;
    if (const cmsghdr* entry = CMSG_FIRSTHDR(&message))
      std::memcpy(&fd, CMSG_DATA(entry), sizeof fd);
    return Descriptor(fd);
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
};

bool is_socket(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && S_ISSOCK(status.st_mode);
}

/// Waits for an event. Silence is counted in poll timeouts, not by the clock, so that a program
/// which was suspended does not report a hang when it resumes.
void await(const Descriptor& file, short event, const Channel::Watch& watch) {
  constexpr int tick_ms = 50;
  pollfd request{file.get(), event, 0};
  for (int ticks = 0;; ++ticks) {
    if (watch) watch(ticks * 1e-3 * tick_ms);
    if (poll(&request, 1, watch ? tick_ms : -1) > 0) return;
  }
}

std::size_t bytes_moved(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
  throw ChannelClosed();
}

[[noreturn]] void refuse(const Prefix& prefix) {
  auto text = std::bit_cast<std::array<char, sizeof prefix>>(prefix);
  std::ranges::replace_if(text, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  throw Unavailable("it does not speak the worker protocol: it sent \"" +
                    std::string(text.begin(), text.end()) + "...\"");
}

}  // namespace

Channel::Channel(Descriptor in, Descriptor out)
    : in_(std::move(in)),
      out_(std::move(out)),
      socket_in_(is_socket(in_)),
      socket_out_(is_socket(out_)) {}

Channel::Channel(const Descriptor& socket)
    : Channel(Descriptor(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3)),
              Descriptor(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3))) {
  if (!in_ || !out_) throw Unavailable("cannot connect to a worker: " + system_message());
}

void Channel::send(const WireFrame& frame, bool share, const Watch& watch) const {
  const Prefix prefix{.header_size = static_cast<std::uint32_t>(frame.header.size()),
                      .payload_size = std::ssize(frame.payload.bytes())};
  const int offered = frame.socket ? frame.socket->get() : frame.payload.descriptor();
  const int attached = share && socket_out_ ? offered : -1;
  write_all(std::as_bytes(std::span(&prefix, 1)), attached, watch);
  write_all(std::as_bytes(std::span(frame.header)), -1, watch);
  if (attached < 0) write_all(frame.payload.bytes(), -1, watch);
}

WireFrame Channel::receive(const Watch& watch) const {
  Prefix prefix;
  Descriptor attached = read_all(std::as_writable_bytes(std::span(&prefix, 1)), watch);
  if (prefix.start != magic || prefix.header_size > longest_header || prefix.payload_size < 0) {
    refuse(prefix);
  }
  WireFrame frame{.header = std::string(prefix.header_size, '\0')};
  read_all(std::as_writable_bytes(std::span(frame.header)), watch);
  if (attached && prefix.payload_size == 0) {
    frame.socket = std::make_shared<Descriptor>(std::move(attached));
  } else if (attached) {
    frame.payload = Memory(std::move(attached), prefix.payload_size);
  } else {
    frame.payload = Memory(prefix.payload_size);
    read_all(frame.payload.bytes(), watch);
  }
  return frame;
}

void Channel::write_all(std::span<const std::byte> bytes, int attached, const Watch& watch) const {
  while (!bytes.empty()) {
    await(out_, POLLOUT, watch);
    SocketMessage packet(const_cast<std::byte*>(bytes.data()), bytes.size());
    packet.attach(attached);
    const std::size_t sent =
        bytes_moved(socket_out_ ? sendmsg(out_.get(), &packet.message, MSG_NOSIGNAL | MSG_DONTWAIT)
                                : write(out_.get(), bytes.data(), bytes.size()));
    if (sent > 0) attached = -1;
    bytes = bytes.subspan(sent);
  }
}

Descriptor Channel::read_all(std::span<std::byte> bytes, const Watch& watch) const {
  Descriptor attached;
  while (!bytes.empty()) {
    await(in_, POLLIN, watch);
    SocketMessage packet(bytes.data(), bytes.size());
    const std::size_t received = bytes_moved(
        socket_in_ ? recvmsg(in_.get(), &packet.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT)
                   : read(in_.get(), bytes.data(), bytes.size()));
    if (socket_in_ && received > 0 && !attached) attached = packet.detach();
    bytes = bytes.subspan(received);
  }
  return attached;
}

}  // namespace lockstep
