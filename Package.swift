// swift-tools-version: 6.1

import PackageDescription

// The layers, from the bottom up. A target imports only from its own layer and those before it.

let system: [Target] = [
    .target(name: "PinlatchSupport"),
    .systemLibrary(
        name: "CPinlatchOpenSSL", pkgConfig: "openssl", providers: [.apt(["libssl-dev"]), .yum(["openssl-devel"])]),
    .target(name: "CPinlatchOpenSSLExit", dependencies: ["CPinlatchOpenSSL"]),
    .target(name: "PinlatchOpenSSL", dependencies: ["CPinlatchOpenSSL", "CPinlatchOpenSSLExit", "PinlatchSupport"]),
    .target(name: "PinlatchDeviceOpenSSL", dependencies: ["PinlatchOpenSSL"]),
    .systemLibrary(
        name: "CPinlatchCurl", pkgConfig: "libcurl",
        providers: [.apt(["libcurl4-openssl-dev", "zlib1g-dev"]), .yum(["libcurl-devel", "zlib-devel"])]),
    .target(name: "PinlatchCurl", dependencies: ["CPinlatchCurl", "PinlatchOpenSSL"]),
    .target(name: "CPinlatchCurlHook", dependencies: ["CPinlatchCurl"]),
    .target(name: "PinlatchCurlHook", dependencies: ["CPinlatchCurlHook", "PinlatchCurl"]),
    .systemLibrary(name: "CPinlatchTSS"),
    .target(name: "CPinlatchTSSLog"),
    .target(
        name: "PinlatchTPM",
        dependencies: ["PinlatchDeviceOpenSSL", with("TPM", "CPinlatchTSS"), with("TPM", "CPinlatchTSSLog")]),
    .systemLibrary(name: "CPinlatchSQLite"),
    .systemLibrary(name: "CPinlatchFileLocks"),
    .target(
        name: "PinlatchSQLite",
        dependencies: ["PinlatchSupport", "CPinlatchFileLocks", with("SQLite", "CPinlatchSQLite")]),
    .systemLibrary(name: "CPinlatchPostgreSQL"),
    .target(name: "PinlatchPostgreSQL", dependencies: ["PinlatchSupport", with("PostgreSQL", "CPinlatchPostgreSQL")]),
    .systemLibrary(name: "CPinlatchKeyring"),
    .target(name: "PinlatchKeyring", dependencies: ["CPinlatchKeyring", "PinlatchDeviceOpenSSL"]),
]

let pinning: [Target] = [
    .target(name: "PinlatchPolicy", dependencies: ["PinlatchOpenSSL"]),
    .target(name: "PinlatchTrust", dependencies: ["PinlatchPolicy"]),
    .target(name: "PinlatchFraming", dependencies: ["PinlatchOpenSSL"]),
    .target(name: "Pinlatch", dependencies: ["PinlatchTrust", "PinlatchFraming", "PinlatchCurl"]),
    .target(name: "PinlatchFoundation", dependencies: ["Pinlatch"]),
    .target(name: "PinlatchURLSession", dependencies: ["Pinlatch", "PinlatchCurlHook"]),
]

let device: [Target] = [
    .target(
        name: "PinlatchDeviceKeys",
        dependencies: ["PinlatchPolicy", "PinlatchDeviceOpenSSL", with("TPM", "PinlatchTPM")]),
    .target(name: "PinlatchKeys", dependencies: ["PinlatchDeviceKeys", "Pinlatch"]),
    .target(name: "PinlatchKeychain", dependencies: ["PinlatchDeviceKeys", "PinlatchKeyring", "PinlatchSQLite"]),
    .target(name: "PinlatchAttest", dependencies: ["PinlatchKeys", "PinlatchSQLite", "PinlatchPostgreSQL"]),
]

let testing: [Target] = [
    .target(name: "PinlatchTestOpenSSL", dependencies: ["PinlatchOpenSSL"]),
    .target(name: "PinlatchTesting", dependencies: ["PinlatchTrust", "PinlatchFraming", "PinlatchTestOpenSSL"]),
    .target(name: "PinlatchAttestTesting", dependencies: ["PinlatchAttest", "PinlatchTestOpenSSL"]),
]

let commands: [Target] = [
    .target(name: "PinlatchCommandLine", dependencies: ["PinlatchSupport"]),
    .target(name: "PinlatchFetch", dependencies: ["Pinlatch", "PinlatchCommandLine"]),
    .executableTarget(name: "PinlatchCLI", dependencies: ["PinlatchFetch", "PinlatchTesting", "PinlatchURLSession"]),
    .executableTarget(
        name: "PinlatchDeviceCLI",
        dependencies: ["PinlatchKeychain", "PinlatchAttestTesting", "PinlatchFetch", "PinlatchTesting"]),
]

let tests: [Target] =
    inFolder(
        "Tests/Pinning",
        [
            suite("PinlatchPolicyTests"), suite("PinlatchTrustTests"),
            suite("PinlatchTests", of: "PinlatchFoundation", "PinlatchURLSession"),
            suite("PinlatchFoundationTests", of: "PinlatchFoundation"), suite("PinlatchSoakTests", of: "PinlatchSoak"),
            .executableTarget(
                name: "PinlatchSoak", dependencies: ["Pinlatch", "PinlatchTestSupport", "CPinlatchHeap"]),
            .systemLibrary(name: "CPinlatchHeap"),
        ])
    + inFolder(
        "Tests/Device",
        [
            suite("PinlatchKeysTests", of: "PinlatchKeys"),
            suite("PinlatchKeychainTests", of: "PinlatchKeychainPeer", "Pinlatch"),
            suite("PinlatchAttestTests", of: "PinlatchAttestPeer", "PinlatchAttestTesting"),
            .executableTarget(name: "PinlatchKeychainPeer", dependencies: ["PinlatchKeychain"]),
            .executableTarget(name: "PinlatchAttestPeer", dependencies: ["PinlatchAttest"]),
        ])
    + inFolder(
        "Tests/Testing",
        [suite("PinlatchTestingTests"), .target(name: "PinlatchTestSupport", dependencies: ["PinlatchTesting"])])
    + inFolder(
        "Tests/Commands",
        [suite("PinlatchCLITests", of: "PinlatchCLI"), suite("PinlatchDeviceCLITests", of: "PinlatchDeviceCLI")])
    + [
        .testTarget(
            name: "PinlatchFuzzTests", dependencies: ["PinlatchAttestTesting"], path: "Tests/Fuzz",
            exclude: ["Dictionaries", "leaks.supp"]),
        .target(
            name: "PinlatchSanitized",
            dependencies: ["PinlatchAttest", "PinlatchKeychain", "PinlatchTesting", "PinlatchURLSession"],
            path: "Tests/Sanitized"),
    ]

// Without package access, the benchmarks reach only what an app can.
let benchmarks: [Target] = [
    ("PinlatchBench", "Pinlatch", "Client"), ("PinlatchKeychainBench", "PinlatchKeychain", "Keychain"),
    ("PinlatchAttestBench", "PinlatchAttestTesting", "Attest"),
].map { name, subject, folder in
    .executableTarget(
        name: name, dependencies: [.byName(name: subject)], path: "Benchmarks/\(folder)", packageAccess: false)
}

let sessionBenchmark: Target = .executableTarget(
    name: "PinlatchSessionBench", dependencies: ["PinlatchURLSession", "PinlatchTestOpenSSL"],
    path: "Benchmarks/URLSession")

let libraries: [String] = [
    "Pinlatch", "PinlatchURLSession", "PinlatchFoundation", "PinlatchPolicy", "PinlatchTrust", "PinlatchKeys",
    "PinlatchKeychain",
    "PinlatchAttest", "PinlatchTesting", "PinlatchAttestTesting",
]

let sources: [Target] = [
    ("System", system), ("Pinning", pinning), ("Device", device), ("Testing", testing), ("Commands", commands),
].flatMap { inFolder("Sources/\($0)", $1) }

let package = Package(
    name: "Pinlatch",
    products: libraries.map { .library(name: $0, targets: [$0]) } + [
        .executable(name: "pinlatch", targets: ["PinlatchCLI"]),
        .executable(name: "pinlatch-device", targets: ["PinlatchDeviceCLI"]),
    ],
    traits: [
        .trait(name: "TPM", description: "Keys in a TPM 2.0. Needs tpm2-tss (libtss2-dev)."),
        .trait(name: "SQLite", description: "The keychain, and the attestation store. Needs SQLite (libsqlite3-dev)."),
        .trait(name: "PostgreSQL", description: "The attestation store for many servers. Needs libpq (libpq-dev)."),
    ],
    targets: namingIndirectDependencies(sources + tests + benchmarks + [sessionBenchmark])
)

func inFolder(_ folder: String, _ targets: [Target]) -> [Target] {
    for target in targets { target.path = "\(folder)/\(target.name)" }
    return targets
}

func with(_ trait: String, _ target: String) -> Target.Dependency {
    .target(name: target, condition: .when(traits: [trait]))
}

func suite(_ name: String, of subjects: Target.Dependency...) -> Target {
    .testTarget(name: name, dependencies: subjects + ["PinlatchTestSupport"])
}

/// In a release build, SwiftPM compiles a module again only when a direct dependency has changed. One that uses a type
/// from further down would keep that type's old layout, and crash.
func namingIndirectDependencies(_ targets: [Target]) -> [Target] {
    func name(of dependency: Target.Dependency) -> String? {
        switch dependency {
        case .byNameItem(let name, _), .targetItem(let name, _): name
        default: nil
        }
    }
    for target in targets {
        var next = 0
        while next < target.dependencies.count {
            let direct = targets.first { $0.name == name(of: target.dependencies[next]) }
            let known = target.dependencies.map(name)
            target.dependencies += (direct?.dependencies ?? []).filter { !known.contains(name(of: $0)) }
            next += 1
        }
    }
    return targets
}
