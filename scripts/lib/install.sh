# Finds what this machine lacks, and installs that alone. Source it with the package's root as the working directory.

tools="$PWD/.build/tools"
venv="$PWD/.build/venv"
missing=()
has_package_lists=false

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }
has() { command -v "$1" >/dev/null; }
uses_apt() { has apt-get && has dpkg-query; }
has_package() { uses_apt && dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null; }

# want PACKAGE COMMAND...: notes Debian's PACKAGE as missing unless COMMAND succeeds.
want() {
    local package=$1
    shift
    "$@" >/dev/null 2>&1 || has_package "$package" || missing+=("$package")
}

apt_as_root() {
    # NEEDRESTART_SUSPEND keeps Ubuntu from restarting the machine's services afterwards.
    local command=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq -o DPkg::Lock::Timeout=120 "$@")
    if [[ $(id -u) == 0 ]]; then
        "${command[@]}" >&2
    elif has sudo; then
        sudo "${command[@]}" >&2
    else
        fail "sudo is not installed. As root, run: apt-get update && apt-get install ${missing[*]}"
    fi
}

update_package_lists() {
    "$has_package_lists" && return
    # One dead source fails the update, though the others may have all that is needed.
    apt_as_root update || say "apt-get update failed; trying the package lists that are here."
    has_package_lists=true
}

install_missing() {
    ((${#missing[@]})) || return 0
    if ! uses_apt; then
        say "Install these, or your distribution's equivalents, and run this again:"
        local package
        for package in "${missing[@]}"; do
            case $package in
            libssl-dev) say "  $package (Fedora: openssl-devel; SUSE: libopenssl-devel)" ;;
            libcurl4-openssl-dev) say "  $package (Fedora and SUSE: libcurl-devel)" ;;
            tinyproxy-bin) say "  $package (Fedora and SUSE: tinyproxy)" ;;
            bsdutils) say "  $package (Fedora: util-linux-script; SUSE: util-linux)" ;;
            python3-venv) say "  $package (Fedora and SUSE: python3)" ;;
            *) say "  $package" ;;
            esac
        done
        exit 1
    fi
    say "Installing with apt-get: ${missing[*]}"
    update_package_lists
    # libcurl4-openssl-dev displaces libcurl's other flavours, and that is the user's choice to make.
    apt_as_root install -y --no-install-recommends --no-remove "${missing[@]}" ||
        fail "nothing is removed unasked, and this did not go through: apt-get install ${missing[*]}"
    missing=()
}

has_libcurl() {
    pkg-config --exists libcurl && ! has_package libcurl4-gnutls-dev && ! has_package libcurl4-nss-dev
}

want_libraries() {
    has swift || fail "swift is not in PATH. Install Swift 6.1 or later: https://www.swift.org/install/"
    want pkg-config has pkg-config
    want libssl-dev pkg-config --exists openssl
    want libcurl4-openssl-dev has_libcurl
    want zlib1g-dev pkg-config --exists zlib
}

# require_version NAME MINIMUM
require_version() {
    pkg-config --atleast-version="$2" "$1" ||
        fail "$1 is $(pkg-config --modversion "$1"), and Pinlatch needs $2 or later (Debian 12, Ubuntu 24.04)."
}

check_libraries() {
    require_version openssl 3.0.0
    require_version libcurl 7.87.0
}

has_tpm2_provider() { test -e "$(pkg-config --variable=modulesdir libcrypto)/tpm2.so"; }

has_server() { PATH="$PATH:/usr/sbin:/usr/local/sbin" has "$1"; }

# unpack PACKAGE FOLDER: installing a server's package would start a service and enable it. The tests need only its
# files, and the libraries that it depends on.
unpack() (
    say "Unpacking the $1 package into .build/tools; no service is installed."
    download=$(mktemp -d)
    trap 'rm -rf "$download"' EXIT
    cd "$download"
    # As root, apt downloads under this account.
    chown _apt . 2>/dev/null || true
    if ! apt-get -qq download "$1" 2>/dev/null; then
        missing=("$1")
        update_package_lists
        apt-get -qq download "$1"
    fi
    missing=()
    for library in $(dpkg-deb -f ./*.deb Depends | tr , '\n' | awk '$1 ~ /^lib/ { print $1 }'); do want "$library" false; done
    install_missing
    mkdir -p "$2"
    dpkg-deb -x ./*.deb "$2"
)

# unpack_server NAME: for a package whose program is /usr/sbin/NAME.
unpack_server() {
    unpack "$1" "$tools/$1.files"
    ln -sf "$1.files/usr/sbin/$1" "$tools/$1"
}

has_postgresql() { has postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' || test -d "$tools/postgresql"; }

unpack_postgresql() {
    update_package_lists
    unpack "$(apt-cache depends postgresql | grep -oE 'postgresql-[0-9]+' | head -1)" "$tools/postgresql"
}

# Running it finds a half-made or moved environment too.
has_mitmdump() { [[ -n ${PINLATCH_MITMDUMP:-} ]] || has mitmdump || "$venv/bin/mitmdump" --version >/dev/null 2>&1; }

install_mitmdump() {
    say "Installing mitmproxy with pip into .build/venv"
    rm -rf "$venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check 'mitmproxy>=11,<13' >&2
}

has_securesystemslib() { "$venv/bin/python" -c 'import cryptography, securesystemslib.dsse' >/dev/null 2>&1; }

install_securesystemslib() {
    say "Installing securesystemslib with pip into .build/venv"
    "$venv/bin/pip" --version >/dev/null 2>&1 || python3 -m venv --clear "$venv"
    # Its extra "crypto" would raise cryptography past the version that mitmproxy allows.
    "$venv/bin/pip" install --quiet --disable-pip-version-check 'securesystemslib>=1,<2' cryptography >&2
}

venv_has() { "$venv/bin/python" -c "import $1" >/dev/null 2>&1; }

# install_peer REQUIREMENT...: another implementation for the tests to talk to.
install_peer() {
    say "Installing $* with pip into .build/venv"
    # Naming the installed cryptography keeps pip from raising it past the version that mitmproxy allows.
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" \
        "$("$venv/bin/pip" freeze | grep '^cryptography==')" >&2
}

prepare_build() {
    want_libraries
    install_missing
    check_libraries
}

prepare_tests() {
    export PATH="$PATH:$tools"
    mkdir -p "$tools"
    local program needs_mitmdump=false
    want_libraries
    for program in curl microsocks mkcert openssl strace; do want "$program" has "$program"; done
    # Unlike the package tinyproxy, this one installs no service.
    want tinyproxy-bin has tinyproxy
    want publicsuffix test -s /usr/share/publicsuffix/public_suffix_list.dat
    want bsdutils has script
    want libtss2-dev pkg-config --exists tss2-esys
    want swtpm has swtpm
    want swtpm-tools has swtpm_setup
    want tpm2-tools has tpm2_getcap
    want tpm2-openssl has_tpm2_provider
    want libsqlite3-dev pkg-config --exists sqlite3
    want libpq-dev pkg-config --exists libpq
    want redis-tools has redis-cli
    if uses_apt; then
        want ca-certificates test -s /etc/ssl/certs/ca-certificates.crt
    else
        for program in nginx mosquitto redis-server; do want "$program" has_server "$program"; done
        want postgresql has_postgresql
    fi
    has_mitmdump || needs_mitmdump=true
    if "$needs_mitmdump" || ! has_securesystemslib; then
        want python3-venv python3 -c 'import ensurepip, venv'
    fi
    install_missing
    check_libraries
    for program in nginx mosquitto; do
        if ! has_server "$program"; then unpack_server "$program"; fi
    done
    if ! has_postgresql >/dev/null; then unpack_postgresql; fi
    # Debian's redis-tools has the server under another name, and no service.
    has redis-server || ln -sf "$(command -v redis-check-rdb)" "$tools/redis-server"
    if "$needs_mitmdump"; then install_mitmdump; fi
    if ! has_securesystemslib; then install_securesystemslib; fi
    venv_has websockets.asyncio || install_peer 'websockets>=13'
    venv_has pyhpke || install_peer 'pyhpke>=0.6.2,<0.7'
    venv_has 'http_message_signatures, requests' || install_peer 'http-message-signatures>=3,<4' 'requests>=2,<3'
}
