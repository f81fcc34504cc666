#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>

#include "core/array/memory.hpp"

namespace lockstep {

/// One message on the wire: a JSON header and an optional payload.
struct WireFrame {
  std::string header;
  Memory payload;
  std::shared_ptr<Descriptor> socket;  ///< A frame may carry a socket in place of a payload.
};

/// The other process has closed the channel or ended.
struct ChannelClosed : std::runtime_error {
  ChannelClosed() : runtime_error("the connection closed") {}
};

/// Sends and receives frames over a byte stream: a socket, or a pair of pipes (docs/workers.md).
class Channel {
 public:
  /// A watch is called before each read or write, and every 50 ms during a wait, with the seconds
  /// since bytes last moved. It may throw, after which the channel is unusable.
  using Watch = std::function<void(double silent_seconds)>;

  Channel(Descriptor in, Descriptor out);
  explicit Channel(const Descriptor& socket);

  /// With `share`, a large payload is passed as a file descriptor if the channel is a local socket.
  void send(const WireFrame& frame, bool share, const Watch& watch = {}) const;

  [[nodiscard]] WireFrame receive(const Watch& watch = {}) const;

 private:
  void write_all(std::span<const std::byte> bytes, int attached, const Watch& watch) const;
  Descriptor read_all(std::span<std::byte> bytes, const Watch& watch) const;

  Descriptor in_;
  Descriptor out_;
  bool socket_in_;
  bool socket_out_;
};

}  // namespace lockstep
