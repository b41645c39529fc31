"""How each program of each suite is built and run. Both sides get the same commands."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    suite: str
    name: str
    folder: str
    build: str
    run: str
    # The files that it writes its results to.
    outputs: str = ""
    # What it prints if its own test passes.
    verdict: str = ""
    # Whether it seeds its input from the clock, which is then held still.
    is_seeded_by_clock: bool = False
    # More options of `trilane run`.
    options: str = ""
    # Whether it races in shared memory, which PTX's executor would stop at.
    has_races: bool = False
    # How many launches are timed.
    launches: int = 64


# Name, arguments of make, command, and result files. `$D` is the folder of inputs.
TREE = "file $D/keys.txt command $D/commands.txt"
HEAT = "$D/temperature.txt $D/power.txt output.txt"
HEAT3D = "$D/power.txt $D/temperature.txt output.txt"
CLUSTER = "3 6 8 512 512 100 none output.txt"
FILTER = "-x 32 -y 32 -z 3 -np 512"
NARROW = "KERNEL_DIM=-DRD_WG_SIZE=16"
ON = "-p 0 -d 0"
Row = tuple[str, str, str, str]
CUDA: list[Row] = [
    ("b+tree", "", f"./b+tree.out {TREE}", "output.txt"),
    ("backprop", "", "./backprop 256", ""),
    ("bfs", "", "./bfs.out $D/graph.txt", "result.txt"),
    ("cfd", f"euler3d {NARROW}", "./euler3d $D/mesh.txt", "density momentum"),
    ("dwt2d", "", "./dwt2d rgb.raw -d 192x192 -f -5 -l 2", "rgb.raw.dwt.r"),
    ("gaussian", "", "./gaussian -s 16", ""),
    ("heartwall", "OUTPUT=Y", "./heartwall $D/heart.avi 1", "result.txt"),
    ("hotspot", "", f"./hotspot 64 2 2 {HEAT}", "output.txt"),
    ("hotspot3D", "", f"./3D 64 4 2 {HEAT3D}", "output.txt"),
    ("huffman", "", "./pavle $D/floats.txt", ""),
    ("hybridsort", "VERIFY=Y", "./hybridsort $D/floats.txt", ""),
    ("kmeans", "", "./kmeans -o -i $D/points.txt", ""),
    ("lavaMD", "OUTPUT=Y", "./lavaMD -boxes1d 1", "result.txt"),
    ("leukocyte", "OUTPUT=Y", "./CUDA/leukocyte $D/cells.avi 1", "result.txt"),
    ("lud", "", "cuda/lud_cuda -s 64 -v", ""),
    ("mummergpu", "", "bin/mummergpu $D/reference.fa $D/queries.fa", ""),
    ("myocyte", "", "./myocyte.out 2 1 0", "output.txt"),
    ("nn", "nn", "./nn filelist_4 -r 5 -lat 30 -lng 90", ""),
    ("nw", "KERNEL_DIM=-DTRACEBACK", "./needle 64 10", "result.txt"),
    ("particlefilter/naive", "naive", f"./particlefilter_naive {FILTER}", ""),
    ("particlefilter/float", "float", f"./particlefilter_float {FILTER}", ""),
    ("pathfinder", "", "./pathfinder 1000 10 2", ""),
    ("srad/srad_v1", "", "./srad 2 0.5 64 64", "image_out.pgm"),
    ("srad/srad_v2", "KERNEL_DIM=-DOUTPUT", "./srad 64 64 0 31 0 31 0.5 2", ""),
    ("streamcluster", "", f"./sc_gpu {CLUSTER} 1", "output.txt"),
]
OPENCL: list[Row] = [
    ("b+tree", "", f"./b+tree.out {TREE} {ON}", "output.txt"),
    ("backprop", "", f"./backprop.out -n 256 {ON}", ""),
    ("bfs", "", f"./bfs.out $D/graph.txt {ON}", ""),
    ("cfd", f"{NARROW} FLAGS=-std=gnu++98", f"./euler3d.out ../../data/mesh.txt {ON}", "density momentum"),
    ("dwt2d", "", f"./dwt2d.out rgb.raw -i $D/dwt2d -D 192x192 -f -5 -l 2 {ON}", "rgb.raw.dwt.r"),
    ("gaussian", "", f"./gaussian.out -s 16 {ON}", ""),
    ("heartwall", "OUTPUT=Y", "./heartwall.out -f $D/heart.avi -i $D/heart.txt -n 2", "result.txt"),
    ("hotspot", "", f"./hotspot.out 64 2 2 {HEAT} {ON}", "output.txt"),
    ("hotspot3D", "", f"./hotspot3D.out -n 64 -l 4 -i 2 -f {HEAT3D} {ON}", "output.txt"),
    ("hybridsort", "VERIFY=Y CC_FLAGS=-fcommon", f"./hybridsort.out r {ON}", ""),
    ("kmeans", "", f"./kmeans.out -o -i $D/points.txt {ON}", ""),
    ("lavaMD", "OUTPUT=Y", f"./lavaMD.out -boxes1d 1 {ON}", "result.txt"),
    ("leukocyte", "OUTPUT=Y", "./leukocyte.out $D/cells.avi 1", "result.txt"),
    ("lud", "", f"./lud.out -s 64 -v {ON}", ""),
    ("myocyte", "", "./myocyte.out -time 2 -r $D/myocyte", "output.txt"),
    ("nn", "", f"./nn.out filelist.txt -r 5 -lat 30 -lng 90 -f $D {ON}", ""),
    ("nw", "KERNEL_DIM=-DTRACEBACK", f"./nw.out 64 10 ./nw.cl {ON}", "result.txt"),
    ("particlefilter/naive", "", f"./OCL_particlefilter_naive.out {FILTER}", ""),
    ("particlefilter/double", "", f"./OCL_particlefilter_double.out {FILTER} {ON}", ""),
    ("pathfinder", "", f"./pathfinder.out -c 1000 -r 10 -h 2 {ON}", ""),
    ("srad", "", f"./srad.out -n 2 -l 0.5 -s 64 64 {ON}", "output/image_out.pgm"),
    ("streamcluster", "", f"./streamcluster.out {CLUSTER} 1 {ON}", "output.txt"),
]
OPENMP: list[Row] = [
    ("b+tree", "", f"./b+tree.out core 2 {TREE}", "output.txt"),
    ("backprop", "", "./backprop 256", ""),
    ("bfs", "bfs", "./bfs 4 $D/graph.txt", "result.txt"),
    ("cfd", "euler3d_cpu", "./euler3d_cpu $D/mesh.txt", "density momentum"),
    ("heartwall", "OUTPUT=Y", "./heartwall $D/heart.avi 1 4", "result.txt"),
    ("hotspot", "hotspot", f"./hotspot 64 64 2 4 {HEAT}", "output.txt"),
    ("hotspot3D", "", f"./3D 64 4 2 {HEAT3D}", "output.txt"),
    ("kmeans", "OPENMP/kmeans", "kmeans_openmp/kmeans -n 4 -i $D/points.txt", ""),
    ("lavaMD", "OUTPUT=Y", "./lavaMD -cores 4 -boxes1d 1", "result.txt"),
    ("leukocyte", "OUTPUT=Y", "OpenMP/leukocyte 1 4 $D/cells.avi", "result.txt"),
    ("lud", "lud_omp", "omp/lud_omp -n 4 -s 64 -v", ""),
    ("myocyte", "", "./myocyte.out 2 1 0 4", ""),
    ("nn", "", "./nn filelist_4 5 30 90", ""),
    ("nw", "needle", "./needle 64 10 4", "result.txt"),
    ("particlefilter", "openmp", f"./particle_filter {FILTER}", ""),
    ("pathfinder", "", "./pathfinder 1000 10", ""),
    ("srad/srad_v1", "", "./srad 2 0.5 64 64 4", "image_out.pgm"),
    ("srad/srad_v2", "", "./srad 64 64 0 31 0 31 4 0.5 2", ""),
    ("streamcluster", "omp", f"./sc_omp {CLUSTER} 4", "output.txt"),
]


# By name, and whether it is the OpenMP version.
OPTIONS = {
    # Its two blocks write the same words, so only one order gives the peers' result.
    ("myocyte", False): "--set threads=1",
    # One frame takes too long to time.
    ("leukocyte", True): "--fast",
}


def rodinia(root: Path) -> Iterator[Program]:
    for kind, rows in {"CUDA": CUDA, "OpenCL": OPENCL, "OpenMP": OPENMP}.items():
        for name, make, run, outputs in rows:
            folder = f"{kind.lower()}/{name}"
            yield Program(
                f"Rodinia {kind}",
                name,
                folder if (root / folder).is_dir() else folder.rpartition("/")[0],
                # The tree holds some stale results and executables.
                f"rm -f {outputs}; make clean; make CUDA_DIR=$TOOLKIT {make}",
                run,
                outputs,
                verdict="PASSED" if name == "hybridsort" else "",
                is_seeded_by_clock=name.startswith(("lavaMD", "lud", "particlefilter")),
                options=OPTIONS.get((name, kind == "OpenMP"), ""),
                has_races=name == "leukocyte",
                launches={"leukocyte": 2, "hybridsort": 1}.get(name, 64),
            )


def polybench(root: Path) -> Iterator[Program]:
    flags = "-O2 -DMINI_DATASET -DPOLYBENCH_DUMP_ARRAYS -Iutilities utilities/polybench.c"
    for path in (root / "utilities/benchmark_list").read_text().split():
        name = Path(path).stem
        yield Program("PolyBench", name, ".", f"gcc {flags} {path} -lm -o {name}.x", f"./{name}.x")


def embench(root: Path) -> Iterator[Program]:
    """The exit status is each program's own test."""
    board = "examples/native/speed"
    flags = f"-O2 -DGLOBAL_SCALE_FACTOR=1 -DWARMUP_HEAT=0 -Isupport -I{board} {board}/*.c"
    for name in sorted(it.name for it in (root / "src").iterdir()):
        build = f"gcc {flags} support/main.c support/beebsc.c src/{name}/*.c -lm -o {name}.x"
        yield Program("Embench", name, ".", build, f"./{name}.x")


LOUT = (
    "-DOS_UNIX=1 -DOS_DOS=0 -DOS_MAC=0 -DDB_FIX=0 -DUSE_STAT=1 -DSAFE_DFT=0 -DCOLLATE=1 -DCHAR_IN=1"
    " -DCHAR_OUT=0 -DLOCALE_ON=1 -DASSERT_ON=1 -DDEBUG_ON=0 -DPDF_COMPRESSION=0"
) + "".join(
    f" -D{name}_DIR='\"{folder}\"'"
    for name, folder in zip(
        ["LIB", "FONT", "MAPS", "INCL", "DATA", "HYPH", "LOCALE"],
        ["lout.lib", "font", "maps", "include", "data", "hyph", "locale"],
        strict=True,
    )
)
LAME = "-DHAVEMPGLIB -DLAMEPARSE -DNDEBUG -D__NO_MATH_INLINES -DLAMESNDFILE"
# Name, flags, and arguments.
MIBENCH = [
    ("automotive-basicmath", "", ""),
    ("automotive-bitcount", "", "10000"),
    ("automotive-susan", "", "input_small.pgm result -s"),
    ("consumer-jpeg", "", "-dct int -ppm -outfile result input_small.jpg"),
    ("consumer-lame", LAME, "-S small.wav result"),
    (
        "consumer-typeset",
        LOUT,
        "-I data/include -D data/data -F data/font -C data/maps -H data/hyph small.lout",
    ),
    ("network-dijkstra", "", "input.dat"),
    ("network-patricia", "", "small.udp"),
    ("office-ispell", "-Dconst=", "-a -d americanmed+ < small.txt"),
    ("office-stringsearch", "", ""),
    ("security-blowfish", "", "print_test_data"),
    ("security-rijndael", "", f"input_small.asc result e {'1234567890abcdef' * 4}"),
    ("security-sha", "", "input_small.asc"),
    ("telecomm-CRC32", "", "LICENSE"),
    ("telecomm-FFT", "-DFP_ABSTOLERANCE=1e-5", "4 1024"),
    ("telecomm-adpcm", "", "< LICENSE"),
    ("telecomm-gsm", "-DSTUPID_COMPILER -DNeedFunctionPrototypes=1 -DSASR", "-fps -c large.au"),
]
OLDEN = {
    "bh": "128 1",
    "bisort": "4096",
    "em3d": "64 20 10",
    "health": "4 15 1",
    "mst": "128",
    "perimeter": "6",
    "power": "",
    "treeadd": "12",
    "tsp": "2048",
    "voronoi": "256 20 32 7",
}


def llvm_test_suite(_: Path) -> Iterator[Program]:
    rows = [("MiBench", *it) for it in MIBENCH]
    rows += [("Olden", name, "-fcommon -DTORONTO", words) for name, words in OLDEN.items()]
    for group, name, flags, words in rows:
        build = f"gcc -O2 {flags} *.c -lm -o program"
        outputs = "result" if "result" in words else ""
        folder, run = f"{group}/{name}", f"./program {words}"
        # Their sizes are fixed, and take tens of billions of cycles.
        options = "--fast" * (name in ("automotive-basicmath", "power"))
        yield Program("MiBench and Olden", name, folder, build, run, outputs, options=options)
