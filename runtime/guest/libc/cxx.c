// What C++ needs at run time, under its names in the Itanium ABI. A throw ends the program.
#include <stdlib.h>

#include "internal.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

#ifdef __LP64__
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"
#define MANGLED(result, name, mangled, ...)    \
    result name(__VA_ARGS__) __asm__(mangled); \
    result name(__VA_ARGS__)

const char nothrow __asm__("_ZSt7nothrow") = 0;

static void *checked(void *block) {
    if (!block) __trilane_fail("operator new: out of memory\n");
    return block;
}

// The other forms go through the first of each kind, which a program may replace.
MANGLED(__attribute__((weak)) void *, new, "_Znw" SIZE, size_t bytes) { return checked(malloc(bytes)); }
MANGLED(void *, new_array, "_Zna" SIZE, size_t bytes) { return new(bytes); }
MANGLED(void *, try_new, "_Znw" SIZE NOTHROW, size_t bytes, void *) { return malloc(bytes); }
MANGLED(void *, try_new_array, "_Zna" SIZE NOTHROW, size_t bytes, void *) { return malloc(bytes); }
MANGLED(void *, new_aligned, "_Znw" SIZE ALIGNED, size_t bytes, size_t to) { return checked(aligned_alloc(to, bytes)); }
MANGLED(void *, new_aligned_array, "_Zna" SIZE ALIGNED, size_t bytes, size_t to) { return new_aligned(bytes, to); }

MANGLED(__attribute__((weak)) void, delete, "_ZdlPv", void *block) { free(block); }
MANGLED(__attribute__((weak)) void, delete_array, "_ZdaPv", void *block) { delete(block); }
MANGLED(void, delete_sized, "_ZdlPv" SIZE, void *block, size_t) { delete(block); }
MANGLED(void, delete_sized_array, "_ZdaPv" SIZE, void *block, size_t) { delete_array(block); }
MANGLED(void, delete_aligned, "_ZdlPv" ALIGNED, void *block, size_t) { free(block); }
MANGLED(void, delete_aligned_array, "_ZdaPv" ALIGNED, void *block, size_t) { free(block); }
MANGLED(void, delete_both, "_ZdlPv" SIZE ALIGNED, void *block, size_t, size_t) { free(block); }
MANGLED(void, delete_both_array, "_ZdaPv" SIZE ALIGNED, void *block, size_t, size_t) { free(block); }

// A static local's guard. Compiled code reads its first byte.
typedef struct {
    int done;
    Lock busy;
} Guard;

int __cxa_guard_acquire(Guard *guard) {
    lock(&guard->busy);
    if (!guard->done) return 1;
    unlock(&guard->busy);
    return 0;
}

void __cxa_guard_release(Guard *guard) {
    __sync_synchronize();
    guard->done = 1;
    unlock(&guard->busy);
}

void __cxa_guard_abort(Guard *guard) { unlock(&guard->busy); }

void __cxa_pure_virtual(void) { __trilane_fail("a pure virtual function was called\n"); }
MANGLED(void, terminate, "_ZSt9terminatev", void) { __trilane_fail("std::terminate was called\n"); }

OUT_OF_LINE void throw(void) { __trilane_fail("the program threw an exception, which trilane cannot catch\n"); }

void *__cxa_allocate_exception(size_t bytes) { return checked(malloc(bytes)); }
void __cxa_free_exception(void *exception) { free(exception); }
void __cxa_throw(void *, void *, void *) { throw(); }
void __cxa_rethrow(void) { throw(); }
void __cxa_bad_cast(void) { throw(); }
void __cxa_bad_typeid(void) { throw(); }
void __cxa_throw_bad_array_new_length(void) { throw(); }
void _Unwind_Resume(void *) { throw(); }
MANGLED(void, bad_alloc, "_ZSt17__throw_bad_allocv", void) { throw(); }
MANGLED(void, bad_length, "_ZSt28__throw_bad_array_new_lengthv", void) { throw(); }
MANGLED(void, bad_function, "_ZSt25__throw_bad_function_callv", void) { throw(); }
MANGLED(void, length_error, "_ZSt20__throw_length_errorPKc", const char *) { throw(); }
MANGLED(void, logic_error, "_ZSt19__throw_logic_errorPKc", const char *) { throw(); }
MANGLED(void, out_of_range, "_ZSt24__throw_out_of_range_fmtPKcz", const char *, ...) { throw(); }

// Type information. A type's record points two words into the table for its kind of class.
const void *const plain_class[3] __asm__("_ZTVN10__cxxabiv117__class_type_infoE") = {0};
const void *const single_base[3] __asm__("_ZTVN10__cxxabiv120__si_class_type_infoE") = {0};
const void *const many_bases[3] __asm__("_ZTVN10__cxxabiv121__vmi_class_type_infoE") = {0};

typedef struct Type {
    const void *const *kind;
    const char *name;
    union {
        const struct Type *base;
        struct {
            unsigned flags, count;
            struct {
                const struct Type *type;
                long offset_and_flags;
            } bases[];
        };
    };
} Type;

// Records that a throw of a plain value names.
const Type thrown_int __asm__("_ZTIi") = {.name = "i"};
const Type thrown_text __asm__("_ZTIPKc") = {.name = "PKc"};

enum { VIRTUAL = 1, PUBLIC = 2 };

// The distinct objects of one type that a search has met.
typedef struct {
    const char *address;
    bool is_ambiguous;
} Found;

typedef struct {
    const char *source;
    const Type *source_type, *wanted;
    // Objects of the wanted type: those that the source is a public base of, and all.
    Found derived, any;
    bool any_is_public, source_is_public;
} Search;

INLINE void meet(Found *found, const char *address) {
    found->is_ambiguous |= found->address && found->address != address;
    found->address = address;
}

// Returns whether the source is this object or a public base of it.
static bool visit(Search *search, const char *object, const Type *type, bool is_public) {
    bool has_source = object == search->source && type == search->source_type;
    search->source_is_public |= has_source && is_public;
    if (type->kind == single_base + 2) has_source |= visit(search, object, type->base, is_public);
    for (unsigned at = 0; type->kind == many_bases + 2 && at < type->count; at++) {
        long flags = type->bases[at].offset_and_flags, offset = flags >> 8;
        if (flags & VIRTUAL) offset = *(const ptrdiff_t *)(*(char *const *)object + offset);
        has_source |= visit(search, object + offset, type->bases[at].type, is_public && flags & PUBLIC) && flags & PUBLIC;
    }
    if (type == search->wanted) {
        if (has_source) meet(&search->derived, object);
        meet(&search->any, object);
        search->any_is_public |= is_public;
    }
    return has_source;
}

const void *__dynamic_cast(const char *source, const Type *source_type, const Type *wanted, ptrdiff_t) {
    const ptrdiff_t *table = *(ptrdiff_t *const *)source;
    Search search = {.source = source, .source_type = source_type, .wanted = wanted};
    visit(&search, source + table[-2], (const Type *)table[-1], true);
    if (search.derived.address && !search.derived.is_ambiguous) return search.derived.address;
    return search.source_is_public && search.any_is_public && !search.any.is_ambiguous ? search.any.address : NULL;
}
