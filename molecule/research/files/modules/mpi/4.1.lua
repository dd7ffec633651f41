prepend_path("PATH", "/opt/mpi/bin")
setenv("OMPI_MCA_btl", "self,vader")
setenv("OMPI_MCA_oob_tcp_if_include", "lo")
-- With MPI at hand, Horovod need not compile its other transport.
setenv("HOROVOD_WITHOUT_GLOO", "1")
