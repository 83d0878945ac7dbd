/*
 * The ring protocol of recorder/core/ring.c and recorder/transports/reader.c, one shared access to
 * a step. Memory here is sequentially consistent; ThreadSanitizer checks the code's orderings.
 *
 * It proves that no record is torn, doubled or out of order, that each loss is reported where it
 * happened, and that received + lost = produced. OVERWRITE makes it a flight recorder. The FAULT_
 * macros each break the protocol, to show that the checks can fail.
 */
#define SLOTS 2
#define RECORDS 2 /* In a packet. */
#define EVENTS 8

#ifndef OVERWRITE
#define OVERWRITE 0
#endif

/* A record is two words, so that it can tear. Both hold the event's number, from 1. */
byte first_word[SLOTS * RECORDS], second_word[SLOTS * RECORDS];
byte header_lost[SLOTS], header_before[SLOTS], header_count[SLOTS];

byte cursor, limit, claimed, opened, closed, dropped, consumed;
bool is_pinned, is_stale, is_retired, is_writer_done;

active proctype writer()
{
    byte event = 1, count, before, slot;
    bool is_open, is_full, has_room;
    do
    :: event > EVENTS -> break
    :: else ->
        has_room = cursor < limit;
        if
        :: !has_room -> has_room = is_open && count < RECORDS && !is_stale
        :: else
        fi;
        if
        :: !has_room && is_open -> /* contrail_ring_close() */
            d_step { header_count[slot] = count; before = before + count; is_open = false }
            limit = 0;
            closed = opened
        :: else
        fi;
        if
        :: !has_room -> /* claim_slot() */
            is_full = opened - consumed >= SLOTS;
            if
            :: is_full && !OVERWRITE
            :: else ->
#ifdef FAULT_CLAIM_LAST
                has_room = !is_pinned || !is_full;
                claimed = opened + 1
#else
                claimed = opened + 1;
                has_room = !is_pinned || !is_full
#endif
            fi;
            if
            :: has_room -> /* open_packet() */
                is_stale = false;
                d_step { slot = opened % SLOTS; count = 0; is_open = true; header_lost[slot] = dropped }
                header_before[slot] = before;
                cursor = slot * RECORDS;
                opened++
            :: else -> dropped++
            fi
        :: else
        fi;
        if
        :: has_room ->
            first_word[slot * RECORDS + count] = event;
#ifdef FAULT_PUBLISH_EARLY
            cursor++;
            second_word[slot * RECORDS + count] = event;
#else
            second_word[slot * RECORDS + count] = event;
            cursor++;
#endif
            count++;
            if
            :: limit == 0 && !is_stale -> /* reopen_fast_path() */
                limit = slot * RECORDS + RECORDS;
                if
                :: is_stale -> limit = 0
                :: else
                fi
            :: else
            fi
        :: else
        fi;
        event++
    od;
    assert(!is_retired || !is_stale || limit == 0);
    is_writer_done = true
}

/* contrail_retire_packets(), on another CPU. */
active proctype clock()
{
    is_stale = true;
    atomic { limit = 0; is_retired = true }
}

active proctype reader()
{
    byte taken, delivered, overwritten, reported_dropped, seen_dropped, seen_claimed, end, at, word;
    bool was_done, is_closed;
    do
    :: was_done = is_writer_done;
        seen_dropped = dropped;
        is_pinned = true; /* pin() */
        seen_claimed = claimed;
        if
        :: seen_claimed - consumed > SLOTS -> d_step { consumed = seen_claimed - SLOTS; taken = 0 }
        :: else
        fi;
        do /* find_pending() */
        :: if
            :: consumed == opened -> d_step { at = 0; end = 0 } break
            :: else
            fi;
#ifdef FAULT_CURSOR_LAST
            is_closed = closed != consumed;
            end = cursor;
#else
            end = cursor;
            is_closed = closed != consumed;
#endif
            d_step {
                at = consumed % SLOTS * RECORDS + taken;
                end = (is_closed -> at - taken + header_count[consumed % SLOTS] : end)
            }
            if
            :: end != at || !is_closed -> break
            :: else -> d_step { consumed++; taken = 0 }
            fi
        od;
        if
        :: end != at -> /* contrail_chunk_take() */
            reported_dropped = header_lost[consumed % SLOTS];
            overwritten = header_before[consumed % SLOTS] + taken - delivered;
            do
            :: assert(at < end);
                word = first_word[at];
                d_step {
                    assert(word == second_word[at]);
                    assert(word == delivered + reported_dropped + overwritten + 1);
                    delivered++; taken++; at++; word = 0
                }
                if
                :: at == end -> break
                :: else
                fi
            od
        :: else -> /* contrail_chunk_take_losses() */
            assert(seen_dropped >= reported_dropped);
            reported_dropped = seen_dropped;
            if
            :: was_done -> break
            :: else
            fi
        fi;
        atomic { is_pinned = false; at = 0; end = 0; seen_claimed = 0; seen_dropped = 0; is_closed = false }
    od;
    assert(delivered + reported_dropped + overwritten == EVENTS);
    assert(OVERWRITE || overwritten == 0)
}
