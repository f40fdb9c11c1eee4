/* Copying a loaded plug-in into the program's own memory. */
#include "job/context.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whole pages, with the gaps that the sanitizer keeps between variables. */
__attribute__((no_sanitize_address)) static void copy_pages(volatile uint64_t *to,
                                                            const volatile uint64_t *from, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *to; i++)
        to[i] = from[i];
}

static bool pin_segment(uintptr_t base, const ElfW(Phdr) * segment) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t start = base + segment->p_vaddr;
    size_t bytes = (start % page + segment->p_filesz + page - 1) / page * page;
    void *pages = (void *)(start - start % page); // NOLINT(performance-no-int-to-ptr): the loader's addresses
    int access =
        PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    copy_pages(copy, pages, bytes);
    return mprotect(copy, bytes, access) == 0 &&
           mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages) != MAP_FAILED;
}

/* Returns an errno. The libraries that came in with the first follow it in the loader's list. */
static int pin_object(struct dl_phdr_info *object, size_t size, void *first) {
    const struct link_map *wanted = first;
    while (wanted && wanted->l_addr != object->dlpi_addr)
        wanted = wanted->l_next;
    for (int i = 0; wanted && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_filesz > 0 &&
            !pin_segment(object->dlpi_addr, &object->dlpi_phdr[i]))
            return errno;
    return 0;
}

bool fc_library_pin(void *library, GError **error) {
    struct link_map *first = NULL;
    dlinfo(library, RTLD_DI_LINKMAP, &first);
    int trouble = dl_iterate_phdr(pin_object, first);
    return !trouble ||
           fc_fail(error, "%s: cannot copy it into memory: %s", first->l_name, g_strerror(trouble));
}
