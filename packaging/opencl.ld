/* GNU ld script. It links the OpenCL loader only into an application that calls OpenCL itself. */
GROUP(AS_NEEDED(-lOpenCL))
