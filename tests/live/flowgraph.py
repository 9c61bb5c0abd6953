"""GNU Radio replays a cf32 file into a ZMQ PUB sink. Arguments: FILE RATE PORT [tags] [key]."""

import sys

import numpy as np
import pmt
from gnuradio import blocks, gr, zeromq

path, rate_hz, port, *options = sys.argv[1:]
vector_types = ["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64", "f32", "f64", "c32", "c64"]
values = [
    *map(pmt.to_pmt, [True, False, None, 5, 2**40, 1.5, 1j, "text", {"a": 1, "b": 2}]),
    pmt.from_uint64(3),
    pmt.make_vector(2, pmt.PMT_T),
    *(getattr(pmt, f"init_{name}vector")(2, [1, 2]) for name in vector_types),
]
every_type = pmt.make_tuple(*(pmt.make_tuple(*values[at : at + 8]) for at in (0, 8, 16)))
tag = gr.tag_utils.python_to_tag((0, pmt.intern("everything"), every_type, pmt.PMT_F))
source = blocks.vector_source_c(np.fromfile(path, np.complex64).tolist(), True, 1, [tag])
throttle = blocks.throttle(gr.sizeof_gr_complex, float(rate_hz))
key = "iq" if "key" in options else ""
sink = zeromq.pub_sink(gr.sizeof_gr_complex, 1, f"tcp://127.0.0.1:{port}", 100, "tags" in options, -1, key)
graph = gr.top_block()
graph.connect(source, throttle, sink)
print(sink.last_endpoint(), flush=True)
graph.run()
