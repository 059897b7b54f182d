// What Swift cannot reach on Linux: a part of the C library, and code that runs as the program is loaded.
#ifdef __linux__
#include <stdbool.h>
#include <stdint.h>
#include <sys/xattr.h>

// <fcntl.h> declares it only under _GNU_SOURCE.
int sync_file_range(int descriptor, int64_t offset, int64_t count, unsigned int flags);
#endif

// Registers Sealwax's fork handlers, once. Loading has done so already: the call keeps a linker from dropping the file.
void sealwax_watch_forks(void);
