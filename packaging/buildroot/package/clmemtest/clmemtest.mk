################################################################################
#
# clmemtest
#
################################################################################

# The source is the tree that this file is part of.
CLMEMTEST_SITE = $(realpath $(BR2_EXTERNAL_CLMEMTEST_PATH)/../..)
CLMEMTEST_SITE_METHOD = local
CLMEMTEST_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude '/build*'
# The project has no licence, so legal-info must not collect its source.
CLMEMTEST_REDISTRIBUTE = NO
CLMEMTEST_DEPENDENCIES = opencl-headers

CLMEMTEST_CONF_OPTS = \
	-Dfamilies=$(call qstrip,$(BR2_PACKAGE_CLMEMTEST_FAMILIES)) \
	-Dhost_parts=false \
	-Dopencl_headers=$(STAGING_DIR)/usr/include

$(eval $(meson-package))
