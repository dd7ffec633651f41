#!/bin/sh
# Turns a Debian node into a stand-in for `rocky` or `suse`.
set -eu
[ "$1" = rocky ] && manager=dnf || manager=zypper
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install rpm createrepo-c "$manager" >/dev/null
mkdir -p /etc/rpm /srv/repo /etc/yum.repos.d /etc/zypp/repos.d
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros

package() { # NAME, a line of the header, and the files
    printf 'Name: %s\nVersion: 1\nRelease: 1\nSummary: A stand-in\nLicense: none\nAutoReqProv: no\n%s\n' "$1" "$2" >/tmp/spec
    printf '%%description\n%%files\n%s\n' "${3-}" >>/tmp/spec
    rpmbuild --quiet -bb --define '_rpmdir /srv/repo' /tmp/spec
}
package libstdc++ 'Provides: libstdc++.so.6()(64bit)'
package site-library 'Recommends: site-extras'
package site-extras ''
createrepo_c --quiet /srv/repo
printf '[site]\nname=site\nbaseurl=file:///srv/repo\ngpgcheck=0\nenabled=1\n' >/etc/yum.repos.d/site.repo
cp /etc/yum.repos.d/site.repo /etc/zypp/repos.d
printf '[dead]\nname=dead\nbaseurl=file:///srv/gone\ngpgcheck=0\nenabled=1\n' >/etc/zypp/repos.d/dead.repo

rm /etc/os-release /usr/bin/dpkg-query
case $1 in
rocky)
    printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"\n' >/etc/os-release
    mkdir -p /etc/dnf/vars && echo 9 >/etc/dnf/vars/releasever
    ;;
*) printf 'ID="opensuse-leap"\nID_LIKE="suse opensuse"\nVERSION_ID="15.6"\n' >/etc/os-release ;;
esac
