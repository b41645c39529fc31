// What Nyuzi runs for a native host. The simulator pauses at each end of a region, and the host then
// fills in the next launch. `Mailbox` in runtime/src/device/nyuzi.rs is the other side.
#include <unistd.h>

#include "devices.h"

typedef void Launcher(void *kernel, const uint32_t *sizes, void **arguments, uint32_t shared_bytes);

struct {
    uint32_t launcher, kernel, arguments, shared_bytes, sizes[6];
    // The memory that is the host's to give out.
    uint32_t heap, heap_end;
} __trilane_mailbox;

#define mailbox __trilane_mailbox

void __trilane_serve(void) {
    mailbox.heap = (uintptr_t)sbrk(0);
    mailbox.heap_end = __trilane_stack_top(get_thread_count());
    __trilane_start_workers(NULL);
    sbrk(mailbox.heap_end - mailbox.heap);
    for (;;) {
        nyuzi_region_end();
        __sync_synchronize();
        Launcher *launch = (Launcher *)(uintptr_t)mailbox.launcher;
        launch((void *)(uintptr_t)mailbox.kernel, mailbox.sizes, (void **)(uintptr_t)mailbox.arguments, mailbox.shared_bytes);
    }
}
