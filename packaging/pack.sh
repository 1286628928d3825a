#!/bin/bash
# pack.sh VERSION MAINTAINER makes a package of ./debian/rtscope, in the folder above.
set -euo pipefail
umask 022

root=debian/rtscope
pages=$root/usr/share/doc/rtscope
printf 'rtscope (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s <>  %s\n' "$1" "$2" "$(date -R)" >debian/changelog
gzip -9nc debian/changelog >$pages/changelog.gz
gzip -9n $root/usr/share/man/man1/rtscope.1
cp $pages/LICENSE $pages/copyright
strip $root/usr/bin/rtscope
mkdir $root/DEBIAN
(cd $root && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
dpkg-shlibdeps --warnings=0 $root/usr/bin/rtscope
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root ..
