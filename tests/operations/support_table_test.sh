#!/usr/bin/env bash
"$1" | diff - "$2" || { echo "$2 is stale; the comment at its top says how to write it" && exit 1; }
