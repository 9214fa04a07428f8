// Preloaded, this makes each sync take 10 ms longer, and adds a byte for it to the file BATON_BENCH_SYNCS.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int slowly(long call, int fd) {
  int tally = open(getenv("BATON_BENCH_SYNCS"), O_WRONLY | O_APPEND);
  write(tally, ".", 1);
  close(tally);
  usleep(10000);
  return syscall(call, fd);
}

int fsync(int fd) { return slowly(SYS_fsync, fd); }
int fdatasync(int fd) { return slowly(SYS_fdatasync, fd); }
