#!/bin/bash
# Arguments: the case, the part's number, and the object file. Each compile that finishes is noted in /shared/CASE.
set -e
case=$1 part=$2 out=$3
code="extern int total; static int added = total += $((1 << part));"
if [ "$part" -ge 4 ]; then
    touch "/shared/$case.reached"
    while [ -e "/shared/$case.hold" ]; do sleep 0.2; done
    [ "$case" != error ] || code="int broken = undeclared;"
fi
{
    # The compiler keeps its whole input in memory, so two of these at once need 800 MB.
    [ "$case$((part / 4))" != memory1 ] || { head -c 400M /dev/zero | tr '\0' ' '; sleep 4; }
    echo "$code"
} | g++-12 -xc++ -c - -o "$out"
echo "$part" >>"/shared/$case"
