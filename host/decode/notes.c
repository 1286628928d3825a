#include "host/decode/notes.h"

enum {
    /* The head, the type and the length. */
    RECORD_START_BYTES = 3,
    /* More than any agent sends. */
    MAX_WORDS = 4096,
};

static void read_words(struct note_reader *reader, const uint8_t *in, const uint8_t *end)
{
    for (; end - in >= 4 && reader->words->len < MAX_WORDS; in += 4) {
        uint32_t entry;
        memcpy(&entry, in, sizeof entry);
        entry = GUINT32_FROM_LE(entry);
        reader->place += entry % (1 << RTS_ENTRY_STEP_BITS);
        struct stack_word word = {reader->place, entry >> RTS_ENTRY_VALUE_SHIFT,
                                  entry >> RTS_ENTRY_STEP_BITS & 3};
        if (word.kind == RTS_ENTRY_SEEK)
            reader->place = word.value;
        else
            g_array_append_val(reader->words, word);
    }
}

static void forget_words(struct note_reader *reader, bool are_next_doubtful)
{
    g_array_set_size(reader->words, 0);
    reader->place = 0;
    reader->are_words_doubtful = are_next_doubtful;
}

void note_reader_read(struct note_reader *reader, struct frame frame, note_taker *take, void *self)
{
    int32_t missing = (int32_t)(frame.sequence - reader->next_frame);
    if (reader->words && missing < 0)
        return;
    reader->words =
        reader->words ? reader->words : g_array_new(false, false, sizeof(struct stack_word));
    reader->next_frame = frame.sequence + 1;
    if (missing != 0) {
        forget_words(reader, true);
        take(self, (unsigned)frame.stream,
             &(struct note){
                 .event = {.type = RTS_NOTES_LOST, .notes_lost.count = (uint32_t)missing}});
    }
    struct note note;
    for (const uint8_t *start = frame.records; frame_next_notice(&frame, &note.event);
         start = frame.records) {
        if (note.event.type == RTS_STACK_WORDS) {
            read_words(reader, start + RECORD_START_BYTES, frame.records);
            continue;
        }
        note.words = (const void *)reader->words->data;
        note.word_count = reader->are_words_doubtful ? 0 : reader->words->len;
        take(self, (unsigned)frame.stream, &note);
        forget_words(reader, false);
    }
}

void note_reader_clear(struct note_reader *reader)
{
    g_clear_pointer(&reader->words, g_array_unref);
}
