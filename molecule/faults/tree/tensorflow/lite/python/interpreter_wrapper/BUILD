# Six compiles. Parts 4 and 5 come after the others, and meet the fault that --define=case names.
config_setting(name = "download", define_values = {"case": "download"})

# With --define=library=true there is also one compile of the kind that is sent to a remote executor.
config_setting(name = "with_library", define_values = {"library": "true"})

cc_library(name = "library", srcs = ["library.cc"], linkstatic = True)

[
    genrule(
        name = "part%d" % n,
        srcs = ["compile.sh"] + ([] if n < 4 else ["%d.o" % m for m in range(4)] + select({":download": ["@far//file"], "//conditions:default": []})),
        outs = ["%d.o" % n],
        cmd = "bash $(location compile.sh) $(case) %d $@" % n,
    )
    for n in range(6)
]

genrule(
    name = "_pywrap_tensorflow_interpreter_wrapper",
    srcs = ["%d.o" % n for n in range(6)] + select({":with_library": [":library"], "//conditions:default": []}),
    outs = ["sum"],
    cmd = "echo 'extern int total; int total; int main() { return total; }' | g++-12 -xc++ - -xnone $(SRCS) -o $@",
)
