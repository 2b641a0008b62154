// Training under mpirun. The hidden cases need a build with PPDE_MPI, and mpirun on the path.
#include <csignal>

#include "workplace.hpp"

namespace {

/// Each rank notes its process in `ranks`.
const std::string two_ranks = R"(exec mpirun -n 2 sh -c 'echo $$ >>ranks; exec "$0" "$@"')";

}  // namespace

TEST_CASE("a process that cannot reach the other ranks refuses to train") {
  const Workplace here;
  const Outcome outcome =
      here.finish(here.start(training(2, "--task denoise --out model"), "OMPI_COMM_WORLD_SIZE=2 exec"));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("mpirun"));
}

TEST_CASE("two ranks match one on the same global batch", "[.mpi]") {
  const Workplace here;
  const std::string settings = GENERATE("--task denoise", "--task inpaint --head mcd");
  here.succeed(training(12, settings + " --out one"));
  const Outcome together = here.finish(here.start(training(12, settings + " --out two"), two_ranks));
  INFO(together.err);
  REQUIRE(together.status == 0);
  CHECK(std::ranges::count(together.out, '\n') == 1);
  const json one = json::parse(here.succeed("evaluate one --data digits.npy --json")),
             two = json::parse(here.succeed("evaluate two --data digits.npy --json"));
  for (const char* name : {"squared_error", "residual", "nll"})
    CHECK_THAT(two.at(name).get<double>(), WithinRel(one.at(name).get<double>(), 1e-3));
}

TEST_CASE("killing one rank ends the job, which resumes to the same model", "[.mpi]") {
  const Workplace here;
  REQUIRE(here.finish(here.start(training(300, "--task inpaint --out straight"), two_ranks)).status == 0);
  const std::string resumed = training(300, "--task inpaint --out resumed --resume --checkpoint-every 0.005");
  for (const int signal : {SIGKILL, SIGTERM}) {
    const std::string before = contents(here / "resumed.checkpoint");
    fs::remove(here / "ranks");
    const pid_t job = here.start(resumed, two_ranks);
    while (contents(here / "resumed.checkpoint") == before &&
           contents(here / "stderr").find("ppde:") == std::string::npos)
      usleep(1000);
    kill(std::stoi(contents(here / "ranks")), signal);
    CHECK(here.finish(job).status != 0);
    REQUIRE_FALSE(fs::exists(here / "resumed"));
    fs::remove(here / "stderr");
  }
  REQUIRE(here.finish(here.start(resumed, two_ranks)).status == 0);
  CHECK(contents(here / "straight") == contents(here / "resumed"));
}
