/* The tokens of TSDL. After an error there are no more, so that every loop over them ends. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_LEXER_H
#define CONTRAIL_CTF_SCHEMA_TSDL_LEXER_H

#include "ctf/schema/draft.h"

/* A punctuator of one character is that character. */
enum token_kind {
    TOKEN_END = 0,
    TOKEN_WORD = 256,
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_STRING,
    TOKEN_TYPE_ASSIGN,
    TOKEN_ELLIPSIS,
};

struct token {
    int kind;
    unsigned line;
    const char *text; /* Of a word, real or string. Lasts as long as the lexer. */
    uint64_t integer;
    bool is_escaped;    /* A word that began with `$`. */
    bool is_annotation; /* Inside one of our comments. */
};

struct lexer {
    struct drafting *drafting;
    const char *next;
    const char *end;
    unsigned line;
    bool in_annotation;
    GStringChunk *texts;
    GString *scratch;
    struct token token;
};

/* The text must have a null character at `size`. */
void lexer_init(struct lexer *lexer, struct drafting *drafting, const char *text, size_t size);
void lexer_deinit(struct lexer *lexer);

void lexer_advance(struct lexer *lexer);

static inline int lexer_peek(const struct lexer *lexer)
{
    return lexer->drafting->error ? TOKEN_END : lexer->token.kind;
}

bool lexer_at_keyword(const struct lexer *lexer, const char *keyword);
bool lexer_accept(struct lexer *lexer, int kind);
bool lexer_accept_keyword(struct lexer *lexer, const char *keyword);
void lexer_expect(struct lexer *lexer, int kind);

/* Fails with "expected ..., found ...". */
void lexer_fail_expecting(struct lexer *lexer, const char *expected);

#endif
