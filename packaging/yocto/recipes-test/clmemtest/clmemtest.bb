SUMMARY = "Test of the memory handling of an OpenCL driver"
DESCRIPTION = "clmemtest checks that an OpenCL driver keeps data intact in buffers, images and shared memory, \
and prints TAP. It opens the ICD loader or a vendor's OpenCL library at run time."
SECTION = "devel"

# The project has no licence, and this recipe grants none.
LICENSE = "CLOSED"

DEPENDS = "opencl-headers"

FILESEXTRAPATHS:prepend := "${CLMEMTEST_SOURCE}:"
SRC_URI = "file://VERSION.txt;subdir=${BP} \
           file://cross;subdir=${BP} \
           file://docs/clmemtest.1;subdir=${BP} \
           file://kernels;subdir=${BP} \
           file://meson.build;subdir=${BP} \
           file://meson_options.txt;subdir=${BP} \
           file://src;subdir=${BP} \
           file://tests/expectations;subdir=${BP} \
           file://tools/embed.py;subdir=${BP} \
           file://run-ptest \
           "

def clmemtest_version(d):
    path = os.path.join(d.getVar("CLMEMTEST_SOURCE"), "VERSION.txt")
    bb.parse.mark_dependency(d, path)
    return oe.utils.read_file(path)

PV := "${@clmemtest_version(d)}"

inherit meson ptest

# The families of tests to build, separated by commas. Empty means all.
CLMEMTEST_FAMILIES ?= ""

EXTRA_OEMESON = "-Dfamilies=${CLMEMTEST_FAMILIES} -Dhost_parts=false -Dopencl_headers=${STAGING_INCDIR}"
