include $(BR2_EXTERNAL_CLMEMTEST_PATH)/package/clmemtest/clmemtest.mk
