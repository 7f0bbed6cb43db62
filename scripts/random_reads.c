/* Prints the time of an independent random read on huge pages, for tables of several sizes.
 * Build and run it on Linux: cc -O2 scripts/random_reads.c -o target/reads && target/reads */

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { READS = 20000000, AHEAD = 32 };

static size_t slot(uint64_t n, size_t slots) {
    n *= 0x9e3779b97f4a7c15;
    return ((n ^ n >> 32) * 0xd6e8feb86659fd93 >> 32) & (slots - 1);
}

int main(void) {
    for (size_t megabytes = 32; megabytes <= 2048; megabytes *= 8) {
        size_t bytes = megabytes << 20, slots = bytes / sizeof(uint32_t);
        uint32_t *table = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (table == MAP_FAILED) return 1;
        madvise(table, bytes, MADV_HUGEPAGE);
        memset(table, 1, bytes);
        volatile uint32_t *cells = table;
        clock_t started = clock();
        for (uint64_t n = 0; n < READS; n++) {
            __builtin_prefetch(&table[slot(n + AHEAD, slots)]);
            (void)cells[slot(n, slots)];
        }
        printf("%zu MB: %.1f ns\n", megabytes, (clock() - started) * 1e9 / CLOCKS_PER_SEC / READS);
        munmap(table, bytes);
    }
}
