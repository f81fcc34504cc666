#include <chrono>
#include <cstdio>
#include <numeric>
#include <thread>

#include <mpi.h>

#include "app/commands.hpp"
#include "app/interrupt.hpp"
#include "core/base/text.hpp"

namespace lockstep {
namespace {

class MpiCommunicator final : public execute::Communicator {
 public:
  explicit MpiCommunicator(std::stop_token stop) : stop_(std::move(stop)) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm host{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank_on_host);
    MPI_Comm_size(host, &size_on_host);
    MPI_Comm_free(&host);
  }

  [[nodiscard]] Names gather(const std::string& own) const override {
    meet();
    const int length = static_cast<int>(own.size());
    std::vector<int> lengths(size);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string all(starts.back() + lengths.back(), ' ');
    MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(),
                   MPI_CHAR, MPI_COMM_WORLD);
    Names texts(size);
    for (int i = 0; i < size; ++i) texts[i] = all.substr(starts[i], lengths[i]);
    return texts;
  }

  /// MPI's own waiting spins on a core that another rank could use, and cannot be cancelled.
  void meet() const {
    MPI_Request request{};
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE) == MPI_SUCCESS && met == 0;) {
      Monitor{stop_}.check();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  std::stop_token stop_;
};

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  using namespace lockstep;
  const Interrupt interrupt;
  std::optional<MpiCommunicator> ranks;
  try {
    const auto arguments = parse_mpi_line(argc, argv);
    if (!arguments) return 0;
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const MpiCommunicator& world = ranks.emplace(interrupt.token());
    const ExitStatus status = run_command(*arguments, interrupt, world);
    world.meet();
    MPI_Finalize();
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    interrupt.pass_on();  // Nothing is printed, as the launcher ends the other ranks when one has
                          // failed.
    const std::string place = ranks ? "rank " + std::to_string(ranks->rank) + " on " +
                                          host_environment().at("host") + ": "
                                    : "";
    std::fprintf(stderr, "lockstep-mpi: %s%s\n", place.c_str(),
                 printable(message_of(error)).c_str());
    const auto status = static_cast<int>(exit_status_of(error));
    if (ranks) MPI_Abort(MPI_COMM_WORLD, status);
    return status;
  }
}
