#!/usr/bin/env bash
# Installs those of debian-packages.txt that are missing. Without root, it says the command that does.
set -euo pipefail
list="$(dirname "$0")/debian-packages.txt"
if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so the tests take it that you have installed the like of: $(xargs <"$list")"
  exit 0
fi
missing=()
while read -r package; do
  dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
done <"$list"
((${#missing[@]})) || exit 0
if ((EUID)); then
  echo "The tests need more packages. Run: sudo apt-get install --no-install-recommends ${missing[*]}" >&2
  exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
