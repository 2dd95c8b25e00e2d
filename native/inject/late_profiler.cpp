#include "late_profiler.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <string>

namespace inject {
namespace {

using Subscribe = int(void*, void*, void*);

void (*before_subscribing)() = nullptr;
std::string cupti_path;

int subscribe_in_our_place(void* subscriber, void* callback, void* data) {
  before_subscribing();
  void* cupti = dlopen(cupti_path.c_str(), RTLD_LAZY);
  return reinterpret_cast<Subscribe*>(dlsym(cupti, "cuptiSubscribe"))(subscriber, callback, data);
}

template <class Type>
Type* at(const dl_phdr_info& library, ElfW(Addr) address) {
  // The loader has made most addresses absolute, but not all.
  return reinterpret_cast<Type*>(address < library.dlpi_addr ? address + library.dlpi_addr
                                                             : address);
}

void overwrite(Subscribe** entry, bool is_read_only) {
  const auto size = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
  void* page = reinterpret_cast<void*>(reinterpret_cast<ElfW(Addr)>(entry) / size * size);
  if (is_read_only && mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return;
  *entry = subscribe_in_our_place;
  if (is_read_only) mprotect(page, size, PROT_READ);
}

// Points the library's own table of imports at us.
int redirect(dl_phdr_info* library, std::size_t, void*) {
  const ElfW(Dyn)* dynamic = nullptr;
  ElfW(Addr) read_only_from = 0, read_only_to = 0;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const ElfW(Phdr)& header = library->dlpi_phdr[i];
    if (header.p_type == PT_DYNAMIC) {
      dynamic = reinterpret_cast<const ElfW(Dyn)*>(library->dlpi_addr + header.p_vaddr);
    } else if (header.p_type == PT_GNU_RELRO) {
      const auto size = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
      read_only_from = header.p_vaddr;
      read_only_to = (header.p_vaddr + header.p_memsz) / size * size;
    }
  }
  ElfW(Addr) tags[DT_JMPREL + 1] = {};
  for (; dynamic && dynamic->d_tag != DT_NULL; ++dynamic) {
    if (dynamic->d_tag > 0 && dynamic->d_tag <= DT_JMPREL)
      tags[dynamic->d_tag] = dynamic->d_un.d_ptr;
  }
  if (!tags[DT_JMPREL] || tags[DT_PLTREL] != DT_RELA) return 0;

  const auto* imports = at<const ElfW(Rela)>(*library, tags[DT_JMPREL]);
  const auto* symbols = at<const ElfW(Sym)>(*library, tags[DT_SYMTAB]);
  const auto* names = at<const char>(*library, tags[DT_STRTAB]);
  for (std::size_t i = 0; i < tags[DT_PLTRELSZ] / sizeof *imports; ++i) {
    const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(imports[i].r_info)];
    if (symbol.st_shndx != SHN_UNDEF || std::strcmp(names + symbol.st_name, "cuptiSubscribe"))
      continue;
    const ElfW(Addr) offset = imports[i].r_offset;
    overwrite(reinterpret_cast<Subscribe**>(library->dlpi_addr + offset),
              offset >= read_only_from && offset < read_only_to);
  }
  return 0;
}

}  // namespace

std::string loaded_cupti() {
  std::string path;
  const auto look = [](dl_phdr_info* library, std::size_t, void* found) {
    if (!std::strstr(library->dlpi_name, "/libcupti")) return 0;
    *static_cast<std::string*>(found) = library->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(look, &path);
  return path;
}

void yield_to_late_profilers(void (*step_aside)()) {
  cupti_path = loaded_cupti();
  if (cupti_path.empty()) return;
  before_subscribing = step_aside;
  dl_iterate_phdr(redirect, nullptr);
}

}  // namespace inject
