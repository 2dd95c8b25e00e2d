"""The device side, once, in PTX: the one language that Triton, CuPy and Numba can all embed.

Operands: $0 is the 32-bit result, $1 the handle, and $2 a 64-bit argument. The handle is the
address of the run's device memory, plus MAPPED if there is a block map.
"""

from .. import _layout as layout


def _routine(body: str) -> str:
    return f"""{{
    .reg .pred skip, mapped;
    .reg .b32 a, b, now, multiprocessor, answer;
    .reg .b64 handle, argument, base, stripe, address, count, latest;
    mov.b64 handle, $1;
    mov.b64 argument, $2;
    mov.b32 answer, 0;
    setp.eq.u64 skip, handle, 0;
    @skip bra DONE;
    and.b64 base, handle, {-2 * layout.MAPPED};
    setp.ne.u64 mapped, base, handle;
    {body}
    DONE: mov.b32 $0, answer;
    }}"""


_LEADER_ONLY = """
    mov.u32 a, %tid.x;
    mov.u32 b, %tid.y;
    or.b32 a, a, b;
    mov.u32 b, %tid.z;
    or.b32 a, a, b;
    setp.ne.u32 skip, a, 0;
    @skip bra DONE;"""


def _stripe_and_epoch(shift: int) -> str:
    return f"""
    mov.u32 multiprocessor, %smid;
    and.b32 multiprocessor, multiprocessor, {layout.STRIPES - 1};
    mad.wide.u32 stripe, multiprocessor, {layout.SECTOR}, base;
    mov.u64 count, %clock64;
    shr.u64 count, count, {shift};
    cvt.u32.u64 now, count;"""


# The budget is the last publish's epoch << 8 | publishes left in a burst.
# It is read through L1 and updated without atomics: a stale or lost update costs an extra
# store, never a wrong count. With a block map every tick is published, so a stall's count hardly
# lags with no copy. The second store is for a neighbour's later count that the first covered.
_COUNT = f"""{_stripe_and_epoch(layout.EPOCH_SHIFT)}
    red.global.add.u64 [stripe], argument;
    ld.global.ca.u32 a, [stripe+{layout.BUDGET}];
    shl.b32 now, now, 8;
    setp.eq.and.u32 skip, a, now, !mapped;
    @skip bra DONE;
    and.b32 b, a, 0xFFFFFF00;
    sub.u32 b, now, b;
    and.b32 a, a, 0xFF;
    max.u32 a, a, 1;
    sub.u32 a, a, 1;
    setp.ge.u32 skip, b, {layout.SILENT_EPOCHS << 8};
    selp.b32 a, {layout.BURST}, a, skip;
    or.b32 a, a, now;
    st.global.u32 [stripe+{layout.BUDGET}], a;
    ld.global.u64 address, [base+{layout.MAILBOX_ADDRESS}];
    ld.volatile.global.u64 count, [stripe];
    mad.wide.u32 address, multiprocessor, 8, address;
    st.volatile.global.u64 [address], count;
    ld.volatile.global.u64 latest, [stripe];
    setp.ne.u64 skip, latest, count;
    @skip st.volatile.global.u64 [address], latest;"""

TICK = _routine(_COUNT)
"""Counts the argument, for the calling thread."""

TICK_BY_LEADER = _routine(_LEADER_ONLY + _COUNT)
"""Counts the argument, if this is the block's first thread."""

THREAD_CANCELLED = _routine(f"""{_stripe_and_epoch(layout.CHECK_SHIFT)}
    ld.global.ca.v2.u32 {{a, answer}}, [stripe+{layout.CANCEL_EPOCH}];
    setp.eq.u32 skip, a, now;
    @skip bra DONE;
    atom.global.exch.b32 a, [stripe+{layout.CANCEL_EPOCH}], now;
    setp.eq.u32 skip, a, now;
    @skip bra DONE;
    mov.u64 count, %globaltimer;
    shr.u64 count, count, 20;
    cvt.u32.u64 now, count;
    atom.global.exch.b32 a, [base+{layout.RELAY_READ_AT}], now;
    setp.eq.u32 skip, a, now;
    @skip bra RELAYED;
    ld.global.u64 address, [base+{layout.MAILBOX_ADDRESS}];
    ld.volatile.global.u32 a, [address+{layout.CANCEL}];
    setp.ne.u32 skip, a, 0;
    @skip st.volatile.global.u32 [base+{layout.RELAY_CANCELLED}], a;
    RELAYED: ld.volatile.global.u32 answer, [base+{layout.RELAY_CANCELLED}];
    setp.ne.u32 skip, answer, 0;
    @skip st.volatile.global.u32 [stripe+{layout.CANCELLED}], answer;""")
"""Whether to stop. The first exchange elects a thread to look for its multiprocessor. The second
elects one of those to cross the bus, where reads are served in series."""

MARK = _routine(f"""
    @!mapped bra DONE;{_LEADER_ONLY}
    mov.u32 now, %ctaid.z;
    mov.u32 a, %nctaid.y;
    mov.u32 b, %ctaid.y;
    mad.lo.u32 now, now, a, b;
    mov.u32 a, %nctaid.x;
    mov.u32 b, %ctaid.x;
    mad.lo.u32 now, now, a, b;
    ld.global.u64 address, [base+{layout.MARKS_ADDRESS}];
    mad.wide.u32 address, now, 1, address;
    st.volatile.global.u8 [address], argument;""")
"""Stores the argument as the block's mark, if there is a block map."""

ANY_THREAD = """{
    .reg .pred mine, any;
    .reg .b32 threads;
    setp.ne.u64 mine, $1, 0;
    cvt.u32.u64 threads, $2;
    bar.red.or.pred any, 0, threads, mine;
    selp.b32 $0, 1, 0, any;
    }"""
"""Whether $1 is set in any of the block's first $2 threads. The barrier names their number, since
warps that Triton has specialised never reach it."""

_GRID = """
    mov.u64 count, %gridid;
    add.u64 count, count, 1;"""

STOP_GRID = _routine(f"""{_GRID}
    setp.eq.u64 skip, argument, 0;
    @skip st.volatile.global.u64 [base+{layout.GRID_VERDICT}], argument;
    @!skip atom.global.cas.b64 latest, [base+{layout.GRID_VERDICT}], 0, count;""")
"""Marks this grid as the one to stop, unless another is marked. An argument of 0 clears it."""

GRID_STOPS = _routine(f"""{_GRID}
    ld.volatile.global.u64 latest, [base+{layout.GRID_VERDICT}];
    setp.eq.u64 skip, latest, count;
    selp.b32 answer, 1, 0, skip;""")
"""Whether STOP_GRID has marked this grid."""
