# Turns the --help of `command`, or of holdfast itself if that is empty, into sections of man(7).

BEGIN {
    glyphs["\\"] = "\\e"
    glyphs["-"] = "\\-"
    glyphs["'"] = "\\(aq"
    glyphs["~"] = "\\(ti"
}

function escape(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c in glyphs ? glyphs[c] : c)
    }
    return "\\&" out
}

function print_text(text) {
    sub(/^ +/, "", text)
    if (text != "")
        print escape(text)
}

# The first `width` characters of the line are a flag or a command, and the rest describes it.
function print_item(width,    name) {
    name = substr($0, 1, width)
    sub(/^ +/, "", name)
    print ".TP\n\\fB" escape(name) "\\fR"
    print_text(substr($0, width + 1))
}

sub(/^Usage: /, "") {
    print (command == "" ? ".SH SYNOPSIS" : ".SH HOLDFAST " toupper(command))
    print "\\fB" escape($0) "\\fR"
    print (command == "" ? ".SH DESCRIPTION" : ".PP")
    next
}
/^$/ { next }
/^(Commands|Options):$/ { part = $0; print ".SH " toupper(substr($0, 1, length($0) - 1)); next }
/^Examples:$/ { part = $0; print ".PP\nExamples:\n.PP\n.EX"; next }
part == "Examples:" { print escape($0); next }
part == "Commands:" && match($0, /^  [a-z]+/) { print_item(RLENGTH); next }

# Every command has these two, and OPTIONS describes them once.
command != "" && /^  (-h, --help|    --version) / { next }
match($0, /^  (-[A-Za-z], |    )--[^ ]+/) { print_item(RLENGTH); next }
{ print_text($0) }

END {
    if (part == "Examples:")
        print ".EE"
}
