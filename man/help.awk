# Turns the program's --help into sections of a man page, in the markup of scdoc(5).

function escaped(text) {
    gsub(/[\\*_]/, "\\\\&", text)
    return text
}

# A line of prose must not start like a list, a table or a comment.
function prose(text) {
    return (index("-.;#|[]:", substr(text, 1, 1)) ? "\\" : "") escaped(text)
}

function begin(title, new_style) {
    if (style == "literal")
        print "```"
    style = new_style
    if (title != "")
        print "\n# " title "\n"
    if (style == "literal")
        print "```"
}

/^Usage:$/ { begin("SYNOPSIS", "synopsis"); next }
/^Commands:$/ { begin("COMMANDS", "commands"); next }
/^Help Options:$/ { begin("", "hidden"); next }
/^Application Options:$/ { begin("OPTIONS", "options"); next }
/^[A-Z].*:$/ && style != "prose" { begin(toupper(substr($0, 1, length - 1)), "literal"); next }

/^$/ {
    if (style == "synopsis")
        begin("DESCRIPTION", "prose")
    else if (style != "literal")
        print ""
    next
}

style == "synopsis" {
    sub(/^  /, "")
    match($0, /^contrail( [a-z]+)?/)
    print "*" substr($0, 1, RLENGTH) "*" escaped(substr($0, RLENGTH + 1)) "\n"
}

style == "commands" || style == "options" {
    sub(/^  /, "")
    match($0, /  +/)
    term = substr($0, 1, RSTART - 1)
    meaning = substr($0, RSTART + RLENGTH)
    if (style == "commands")
        term = "*contrail-" term "*(1)"
    else if (!sub(/=/, "*=_", term))
        term = "*" term "*"
    else
        term = "*" term "_"
    print term "\n\t" prose(meaning) ".\n"
}

style == "prose" { print prose($0) }
style == "literal" { gsub(/\\/, "&&"); print substr($0, 3) }

END { begin("", "") }
