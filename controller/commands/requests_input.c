#include "commands/requests_input.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quote.h"
#include "cli/command.h"

enum { FILE_LIMIT = 64 << 20 };

struct search {
    struct manifests *manifests;
    bool recursive;
    size_t files;
};

/* Not through /dev/stdin, which cannot be opened when it is a socket. */
static MUST_USE bool read_standard_input(struct buffer *text, struct error *err)
{
    char chunk[4096];

    while (!feof(stdin)) {
        buffer_add(text, (struct span){chunk, fread(chunk, 1, sizeof chunk, stdin)});
        if (ferror(stdin))
            return error_set(err, ERROR_INVALID, "cannot read stdin: %s", strerror(errno));
        if (text->length > FILE_LIMIT)
            return error_set(err, ERROR_INVALID, "cannot read stdin: it is larger than %d KiB",
                             FILE_LIMIT / 1024);
    }
    return true;
}

static MUST_USE bool add_file(struct manifests *manifests, const char *path, struct error *err)
{
    SCOPED(buffer_free) struct buffer text = {0};
    bool piped = strcmp(path, "-") == 0;

    return (piped ? read_standard_input(&text, err) : file_read(path, FILE_LIMIT, &text, err)) &&
           manifests_add(manifests, piped ? "stdin" : path, buffer_span(&text), err);
}

static bool has_manifest_extension(const char *name)
{
    struct span extension = span_of(strrchr(name, '.'));

    return span_is_any_case(extension, ".yaml") || span_is_any_case(extension, ".yml") ||
           span_is_any_case(extension, ".json");
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static MUST_USE bool add_directory(struct search *search, const char *path, struct error *err);

/* A link to a directory is not followed, since it could lead in a circle. */
static MUST_USE bool add_entry(struct search *search, const char *directory, const char *name,
                               struct error *err)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct stat status;

    buffer_printf(&text, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                  name);

    const char *path = buffer_text(&text);

    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (search->recursive)
            return add_directory(search, path, err);
        notice("warning: the directory %s is not read; add -R for that", QUOTED(span_of(path)));
        return true;
    }
    if (!has_manifest_extension(name))
        return true;
    search->files++;
    return add_file(search->manifests, path, err);
}

static bool add_directory(struct search *search, const char *path, struct error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    bool added = true;

    if (count < 0)
        return error_set(err, ERROR_INVALID, "cannot read %s: %s", QUOTED(span_of(path)),
                         strerror(errno));
    for (int i = 0; i < count; i++) {
        added = added && add_entry(search, path, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return added;
}

bool requests_read_input(struct manifests *manifests, const char *path, bool recursive,
                         struct error *err)
{
    struct search search = {manifests, recursive, 0};
    struct stat status;

    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(manifests, path, err);
    if (!add_directory(&search, path, err))
        return false;
    return search.files > 0 || error_set(err, ERROR_MISSING, "%s has no .yaml, .yml or .json file",
                                         QUOTED(span_of(path)));
}
