# Prints `count` random jobs from `seed`, and a quarter as many on equal nodes, one to a line: a group's name, then the arguments of flopcast run.
# `here` is this folder, and `built` the build's. Park and Miller's generator gives the same jobs with any awk.
function pick(list,  n, items) {
    n = split(list, items)
    state = state * 16807 % 2147483647
    return items[1 + int(state / 7) % n]
}

function topology(  name) {
    name = pick("switch fat-tree fat-tree torus dragonfly")
    if (name == "fat-tree")
        name = name net "nodes_per_switch=" pick("4 12") net "uplinks=" pick("1 3")
    if (name == "torus")
        name = name net "x=4" net "y=4" net "z=3"
    if (name == "dragonfly")
        name = name net "nodes_per_router=2" net "routers_per_group=4" net "routing=" pick("minimal adaptive")
    return net "topology=" name
}

# A slow node, a degraded link, both or neither, among the first `nodes`.
function flaws(nodes, degraded,  kind, words, entry) {
    kind = pick("none slow slow link both")
    entry = " platform.exceptions.0."
    if (kind == "slow" || kind == "both") {
        words = entry "node=" int(pick("0 0.3 0.6 0.99") * nodes) entry "speed=" pick("0.5 0.7 0.9 0.97")
        entry = " platform.exceptions.1."
    }
    if (kind == "link" || kind == "both")
        words = words entry "node=" int(pick("0.15 0.45 0.8") * nodes) entry "bandwidth=" degraded
    return words
}

function whole_machine(ranks, kernel,  noise) {
    noise = pick("0 0 0.03")
    return " -p " here "/mixed.cfg" topology() net "bandwidth=" pick("0.5 2 10") "GB/s" net "L=" pick("1 5 20") "us" \
        flaws(ranks / 8, pick("50 200") "MB/s") \
        (kernel == "" ? "" : " platform.nodes.boosted.kernels." kernel ".variation=" noise \
                             " platform.nodes.slow.kernels." kernel ".variation=" noise)
}

# Its cores alone.
function machine(ranks, kernel) {
    return " accelerated=0" whole_machine(ranks, kernel)
}

function ranks_of(grid,  sides) {
    split(grid, sides, "x")
    return sides[1] * sides[2]
}

function linpack(  grid, nb, words) {
    grid = pick("8x8 8x12 4x16 4x32 8x16 2x48 1x96 16x4 6x12 12x12")
    nb = pick(grid ~ /^[12]x/ ? "24 32 48" : "32 48 64 128")
    words = "linpack grid=" grid " n=" nb * pick("900 1100 1500") * (grid ~ /^[12]x/ ? 4 : 1) + pick("0 0 777") " nb=" nb
    words = words " bcast=" pick("0 1 1 2 3 4 5") " depth=" pick("0 1 1 2") " swap=" pick("0 1")
    words = words " pmap=" pick("row row column") " forward=" pick("poll poll thread")
    words = words " matrix=host " pick("accelerated=0 accelerated=0 layout.accelerator_ranks=4")
    return words whole_machine(ranks_of(grid), "dgemm")
}

function halo(  grid) {
    grid = pick("1x128 1x384 8x16 16x16 4x64 64x2")
    return "halo grid=" grid " n=" pick("2000 8000 40000") " steps=" pick("2600 3000 4000") \
        " rebalance=" (grid == "1x384" ? 0 : pick("0 0 2 2 5")) machine(ranks_of(grid), "stencil")
}

function adi(  grid) {
    grid = pick("8x8 4x16 1x48 8x12")
    return "adi grid=" grid " n=" pick("96 192") " steps=" pick("1000 2000") machine(ranks_of(grid))
}

function pic(  nodes) {
    nodes = pick("8 16")
    if (pick("0 0 1"))
        return "pic placement=cluster steps=" pick("100 900") " particles=" pick("4 64") " iterations=20" machine(384)
    return "pic -p deep n=" pick("128 512") " steps=" pick("900 1500") " iterations=" pick("10 20") \
        " placement=" pick("cluster booster split split") " nodes=" 2 * nodes flaws(nodes, "100MB/s")
}

function chain(  ranks) {
    ranks = pick("64 128 384")
    return built "/workloads/heat.so ranks=" ranks " cells=" pick("100000 10000000 100000000") \
        " steps=" pick("3208 4000 6000") machine(ranks)
}

function plugin(cost,  ranks) {
    ranks = pick("64 96 192")
    return built "/tests/uneven.so cost=" cost " ranks=" ranks " steps=" pick("4000 5208 9000") \
        " pattern=" pick("chain chain ring pipeline sum") " cells=" pick("2000 50000") " bytes=" pick("8 4096 131072") \
        " heavy=" pick("3 30 100") " on=" pick("all all first messages") " every=" pick("2 7 10 50 100 128") \
        " clock=" pick("index index counter") machine(ranks)
}

# Equal nodes and mostly computing, where one process row may stand for all, or for a class beside a flawed node.
function symmetric(  name, grid, nb, words) {
    name = pick("linpack linpack linpack vendor vendor halo adi pic")
    words = " -p " here "/uniform.cfg" topology() net "bandwidth=" pick("5 25 100") "GB/s" net "L=" pick("1 5") "us"
    grid = pick("8x8 4x16 8x16 12x8 4x32")
    nb = pick("96 128 192")
    if (name == "linpack")
        return "linpack accelerated=0 grid=" grid " nb=" nb " n=" nb * pick("600 900") + pick("0 77") \
            " bcast=" pick("0 1 1 2 3 4 5") " depth=" pick("0 1 1 2") " swap=" pick("0 1 1") \
            " forward=" pick("poll thread thread") words (pick("0 1") ? flaws(8, "1GB/s") : "")
    if (name == "vendor")
        return "linpack grid=" grid " nb=" pick("256 512") " bcast=" pick("0 1 1 2") " panel=" pick("any host") words
    if (name == "pic")
        return "pic placement=cluster n=" pick("1920 3900") " particles=" pick("64 256") " steps=100 iterations=20" words
    words = " grid=" grid (pick("0 1") ? " accelerated=0" : "") words
    return name == "halo" ? "halo n=" pick("8000 20011 40000") " steps=4000" words : "adi n=" pick("192 400") " steps=600" words
}

# These have no loop to sample, but may merge rolls and gather the sharing of links.
function other(  name) {
    name = pick("collective collective collective pingpong streams sar task-pipeline booster-pool")
    if (name == "collective")
        return name " ranks=" pick("96 128 192") " calls=130 " \
            pick("op=bcast@bytes=4MiB op=allgather@bytes=64KiB op=allreduce@bytes=1MiB op=reduce@bytes=1MiB") machine(96)
    if (name == "pingpong")
        return name " trips=600000 bytes=" pick("8 1MiB") " pattern=" pick("bounce exchange") machine(16)
    if (name == "streams" || name == "sar")
        return name " ranks=4" whole_machine(32)
    return name " -p deep" flaws(4, "100MB/s")
}

BEGIN {
    net = " platform.network."
    groups = split("linpack halo chain periodic linpack drift burst adi linpack pic other", group)
    for (state = 2027 + 7919 * seed; made < count; made++) {
        name = group[1 + made % groups]
        job = name == "linpack" ? linpack() : name == "halo" ? halo() : name == "chain" ? chain() : \
              name == "adi" ? adi() : name == "pic" ? pic() : name == "other" ? other() : plugin(name)
        gsub("@", " ", job)
        print name, job
    }
    for (made = 0; made < count / 4; made++)
        print "symmetric", symmetric()
}
