// swift-tools-version: 6.1

import PackageDescription

let package: Package = Package(
    name: "Pinlatch",
    products: [
        .library(name: "Pinlatch", targets: ["Pinlatch"]),
        .library(name: "PinlatchFoundation", targets: ["PinlatchFoundation"]),
        .library(name: "PinlatchPolicy", targets: ["PinlatchPolicy"]),
        .library(name: "PinlatchTrust", targets: ["PinlatchTrust"]),
        .library(name: "PinlatchKeys", targets: ["PinlatchKeys"]),
        .library(name: "PinlatchKeychain", targets: ["PinlatchKeychain"]),
        .library(name: "PinlatchAttest", targets: ["PinlatchAttest"]),
        .library(name: "PinlatchAttestTesting", targets: ["PinlatchAttestTesting"]),
        .library(name: "PinlatchTesting", targets: ["PinlatchTesting"]),
        .executable(name: "pinlatch", targets: ["PinlatchCLI"]),
        .executable(name: "pinlatch-device", targets: ["PinlatchDeviceCLI"]),
    ],
    traits: [
        .trait(name: "TPM", description: "Keys in a TPM 2.0. Needs tpm2-tss (libtss2-dev)."),
        .trait(name: "SQLite", description: "The keychain, and the attestation store. Needs SQLite (libsqlite3-dev)."),
    ],
    targets: [
        .target(name: "PinlatchSupport"),
        .target(name: "PinlatchPolicy", dependencies: ["PinlatchSupport"]),
        .systemLibrary(
            name: "CPinlatchOpenSSL", pkgConfig: "openssl", providers: [.apt(["libssl-dev"]), .yum(["openssl-devel"])]),
        .systemLibrary(
            name: "CPinlatchCurl", pkgConfig: "libcurl",
            providers: [.apt(["libcurl4-openssl-dev"]), .yum(["libcurl-devel"])]),
        .target(name: "CPinlatchOpenSSLExit", dependencies: ["CPinlatchOpenSSL"]),
        .target(
            name: "PinlatchOpenSSL", dependencies: ["CPinlatchOpenSSL", "CPinlatchOpenSSLExit", "PinlatchSupport"]),
        .target(name: "PinlatchCurl", dependencies: ["CPinlatchCurl", "PinlatchOpenSSL"]),
        .target(name: "PinlatchTrust", dependencies: ["PinlatchPolicy", "PinlatchOpenSSL"]),
        .target(name: "Pinlatch", dependencies: ["PinlatchTrust", "PinlatchCurl"]),
        .target(name: "PinlatchFoundation", dependencies: ["Pinlatch"]),
        .target(name: "PinlatchTesting", dependencies: ["PinlatchTrust", "PinlatchOpenSSL"]),
        .systemLibrary(name: "CPinlatchTSS"),
        .target(name: "CPinlatchTSSLog"),
        .target(
            name: "PinlatchTPM",
            dependencies: [
                "PinlatchOpenSSL", .target(name: "CPinlatchTSS", condition: .when(traits: ["TPM"])),
                .target(name: "CPinlatchTSSLog", condition: .when(traits: ["TPM"])),
            ]),
        .target(
            name: "PinlatchKeys",
            dependencies: [
                "Pinlatch", "PinlatchOpenSSL", .target(name: "PinlatchTPM", condition: .when(traits: ["TPM"])),
            ]),
        .systemLibrary(name: "CPinlatchSQLite"),
        .target(
            name: "PinlatchSQLite",
            dependencies: ["PinlatchSupport", .target(name: "CPinlatchSQLite", condition: .when(traits: ["SQLite"]))]),
        .systemLibrary(name: "CPinlatchKeyring"),
        .target(name: "PinlatchKeyring", dependencies: ["CPinlatchKeyring", "PinlatchOpenSSL"]),
        .target(name: "PinlatchKeychain", dependencies: ["PinlatchKeys", "PinlatchKeyring", "PinlatchSQLite"]),
        .target(name: "PinlatchAttest", dependencies: ["PinlatchKeys", "PinlatchSQLite"]),
        .target(name: "PinlatchAttestTesting", dependencies: ["PinlatchAttest", "PinlatchOpenSSL"]),
        .target(name: "PinlatchCommandLine", dependencies: ["PinlatchSupport"]),
        .target(name: "PinlatchFetch", dependencies: ["Pinlatch", "PinlatchCommandLine"]),
        .executableTarget(name: "PinlatchCLI", dependencies: ["PinlatchFetch", "PinlatchTesting"]),
        .executableTarget(
            name: "PinlatchDeviceCLI",
            dependencies: [
                "PinlatchKeychain", "PinlatchAttest", "PinlatchAttestTesting", "PinlatchFetch", "PinlatchTesting",
            ]),

        .target(name: "PinlatchTestSupport", dependencies: ["PinlatchTesting"], path: "Tests/PinlatchTestSupport"),
        .testTarget(name: "PinlatchPolicyTests", dependencies: ["PinlatchTrust", "PinlatchTestSupport"]),
        .testTarget(name: "PinlatchTestingTests", dependencies: ["PinlatchTesting", "PinlatchTestSupport"]),
        .testTarget(name: "PinlatchTrustTests", dependencies: ["PinlatchTrust", "PinlatchTestSupport"]),
        .testTarget(name: "PinlatchTests", dependencies: ["Pinlatch", "PinlatchFoundation", "PinlatchTestSupport"]),
        .testTarget(
            name: "PinlatchFuzzTests",
            dependencies: ["Pinlatch", "PinlatchKeys", "PinlatchAttest", "PinlatchAttestTesting"], path: "Tests/Fuzz",
            exclude: ["Dictionaries", "leaks.supp"]),
        .testTarget(name: "PinlatchFoundationTests", dependencies: ["PinlatchFoundation", "PinlatchTestSupport"]),
        .testTarget(
            name: "PinlatchCLITests", dependencies: ["PinlatchCLI", "PinlatchCommandLine", "PinlatchTestSupport"]),
        .testTarget(name: "PinlatchKeysTests", dependencies: ["PinlatchKeys", "PinlatchTestSupport"]),
        .testTarget(name: "PinlatchDeviceCLITests", dependencies: ["PinlatchDeviceCLI", "PinlatchTestSupport"]),
        .executableTarget(
            name: "PinlatchKeychainPeer", dependencies: ["PinlatchKeychain"], path: "Tests/PinlatchKeychainPeer"),
        .testTarget(
            name: "PinlatchKeychainTests",
            dependencies: ["PinlatchKeychain", "PinlatchKeychainPeer", "PinlatchTestSupport"]),
        .executableTarget(
            name: "PinlatchAttestPeer", dependencies: ["PinlatchAttest"], path: "Tests/PinlatchAttestPeer"),
        .testTarget(
            name: "PinlatchAttestTests",
            dependencies: ["PinlatchAttest", "PinlatchAttestPeer", "PinlatchAttestTesting", "PinlatchTestSupport"]),
        // Without package access, the benchmarks reach only what an app can.
        .executableTarget(
            name: "PinlatchBench", dependencies: ["Pinlatch"], path: "Benchmarks/Client", packageAccess: false),
        .executableTarget(
            name: "PinlatchKeychainBench", dependencies: ["PinlatchKeychain"], path: "Benchmarks/Keychain",
            packageAccess: false),
        .executableTarget(
            name: "PinlatchAttestBench", dependencies: ["PinlatchAttestTesting"], path: "Benchmarks/Attest",
            packageAccess: false),
        .systemLibrary(name: "CPinlatchHeap", path: "Tests/CPinlatchHeap"),
        .executableTarget(
            name: "PinlatchSoak", dependencies: ["Pinlatch", "PinlatchTestSupport", "CPinlatchHeap"],
            path: "Tests/PinlatchSoak"),
        .testTarget(name: "PinlatchSoakTests", dependencies: ["PinlatchSoak", "PinlatchTestSupport"]),
    ]
)
