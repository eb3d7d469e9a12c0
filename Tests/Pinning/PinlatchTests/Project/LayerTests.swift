import Foundation
import PinlatchTestSupport
import Testing

/// Holds the imports under Sources to the layers of docs/architecture.md.
struct LayerTests {
    private static let layers = ["System", "Pinning", "Device", "Testing", "Commands"]

    private let layer: [String: Int]
    private let imports: [String: Set<String>]

    init() throws {
        var layer: [String: Int] = [:]
        var imports: [String: Set<String>] = [:]
        let sources = Locations.package.appending(path: "Sources").resolvingSymlinksInPath()
        for path in try FileManager.default.subpathsOfDirectory(atPath: sources.path) {
            let parts = path.split(separator: "/").map(String.init)
            guard parts.count > 2 else { continue }
            layer[parts[1]] = Self.layers.firstIndex(of: parts[0])
            #expect(layer[parts[1]] != nil, "\(path) is in no layer")
            guard path.hasSuffix(".swift") else { continue }
            for line in try String(contentsOf: sources.appending(path: path), encoding: .utf8).split(separator: "\n") {
                let words = line.split(separator: " ").drop { $0.hasPrefix("@") || $0 == "public" || $0 == "package" }
                guard words.first == "import", let name = words.last?.split(separator: ".").first else { continue }
                imports[parts[1], default: []].insert(String(name))
            }
        }
        self.layer = layer
        self.imports = imports
    }

    private func reach(of target: String) -> Set<String> {
        (imports[target] ?? []).reduce(into: imports[target] ?? []) { $0.formUnion(reach(of: $1)) }
    }

    private func importers(of module: String) -> Set<String> { Set(imports.filter { $1.contains(module) }.keys) }

    @Test func noTargetImportsFromALayerAboveItsOwn() {
        #expect(reach(of: "PinlatchCLI").isSuperset(of: ["Pinlatch", "PinlatchSupport"]))
        for (target, modules) in imports {
            for module in modules { #expect(layer[module] ?? 0 <= layer[target] ?? 0, "\(target) imports \(module)") }
        }
    }

    @Test(arguments: ["PinlatchPolicy", "PinlatchTrust", "PinlatchDeviceKeys", "PinlatchKeychain", "PinlatchTesting"])
    func whatNeedsNoClientReachesNone(target: String) {
        #expect(reach(of: target).contains("PinlatchOpenSSL") && !reach(of: target).contains("PinlatchCurl"))
    }

    @Test(arguments: [
        ("CPinlatchCurl", ["PinlatchCurl", "PinlatchCurlHook"]), ("CPinlatchTSS", ["PinlatchTPM"]),
        ("CPinlatchSQLite", ["PinlatchSQLite"]),
        ("CPinlatchPostgreSQL", ["PinlatchPostgreSQL"]),
        ("CPinlatchKeyring", ["PinlatchKeyring"]),
        ("FoundationNetworking", ["PinlatchFoundation", "PinlatchURLSession"]),
        ("PinlatchCurlHook", ["PinlatchURLSession"]),
        ("CPinlatchOpenSSL", ["PinlatchOpenSSL", "PinlatchDeviceOpenSSL", "PinlatchTestOpenSSL"]),
    ])
    func onlyItsOwnersImportAnOutsideLibrary(module: String, owners: [String]) {
        #expect(importers(of: module) == Set(owners))
    }

    @Test func onlyTheURLSessionLibrariesNeedAllOfFoundation() {
        #expect(
            importers(of: "Foundation").filter { layer[$0] != Self.layers.count - 1 }.sorted() == [
                "PinlatchFoundation", "PinlatchURLSession",
            ])
    }
}
