#include "commands/requests_input.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/quote.h"
#include "cli/command.h"

enum { FILE_LIMIT = 64 << 20 };

static MUST_USE bool add_file(struct manifests *manifests, const char *path, struct error *err)
{
    SCOPED(buffer_free) struct buffer text = {0};
    bool piped = strcmp(path, "-") == 0;

    return (piped ? file_read_stdin(FILE_LIMIT, &text, err)
                  : file_read(path, FILE_LIMIT, &text, err)) &&
           manifests_add(manifests, piped ? "stdin" : path, buffer_span(&text), err);
}

static bool has_manifest_extension(const char *name)
{
    struct span extension = span_of(strrchr(name, '.'));

    return span_is_any_case(extension, ".yaml") || span_is_any_case(extension, ".yml") ||
           span_is_any_case(extension, ".json");
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to files are read. Links to directories are not followed, as they could form a loop. */
static MUST_USE bool add_directory(struct manifests *manifests, FTS *walk, bool recursive,
                                   size_t *files, struct error *err)
{
    for (FTSENT *entry; (entry = fts_read(walk));) {
        struct span path = span_of(entry->fts_path);
        bool inner = entry->fts_level > FTS_ROOTLEVEL;

        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            return error_set(err, ERROR_INVALID, "cannot read %s: %s", QUOTED(path),
                             strerror(entry->fts_errno));
        if (!inner || entry->fts_info == FTS_DP)
            continue;
        if (entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_D && !recursive) {
            notice("warning: the directory %s is not read; add -R for that", QUOTED(path));
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info != FTS_D && has_manifest_extension(entry->fts_name)) {
            ++*files;
            if (!add_file(manifests, entry->fts_path, err))
                return false;
        }
    }
    return true;
}

bool requests_read_input(struct manifests *manifests, const char *path, bool recursive,
                         struct error *err)
{
    struct stat status;
    size_t files = 0;

    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(manifests, path, err);

    FTS *walk = must(fts_open((char *[]){(char *)path, NULL},
                              FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names));
    bool added = add_directory(manifests, walk, recursive, &files, err);

    fts_close(walk);
    if (added && files == 0)
        return error_set(err, ERROR_MISSING, "%s has no .yaml, .yml or .json file",
                         QUOTED(span_of(path)));
    return added;
}
