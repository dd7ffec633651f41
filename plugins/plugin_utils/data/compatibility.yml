---
# What each TensorFlow release needs. docs/releases.md explains the keys, and compatibility.schema.json checks them.
# This serves to plan before the source is at hand. Where a source tree says otherwise, the tree is followed.
#
# Tested versions are those of TensorFlow's install guide. The archive digests, and most compiler and CUDA limits, are
# facts recorded by the Spack project. Wheels are as the Python Package Index lists them, and their GPU code is as
# `tensorsmith inspect` reads it from the newest patch version.
format: 1
cuda:
  "10.0": {full: "10.0.130", driver: "410.48", gcc: "7", clang: "6", capabilities: ["3.0", "7.5"], download: false}
  "10.1": {full: "10.1.243", driver: "418.39", gcc: "8", clang: "8", capabilities: ["3.0", "7.5"], download: false}
  "10.2": {full: "10.2.89", driver: "440.33", gcc: "8", clang: "8", capabilities: ["3.0", "7.5"], download: false}
  "11.0": {full: "11.0.3", driver: "450.36.06", gcc: "9", clang: "9", capabilities: ["3.5", "8.0"], download: false}
  "11.1": {full: "11.1.1", driver: "450.80.02", gcc: "10", clang: "10", capabilities: ["3.5", "8.6"], download: false}
  "11.2": {full: "11.2.2", driver: "450.80.02", gcc: "10", clang: "11", capabilities: ["3.5", "8.6"], download: false}
  "11.3": {full: "11.3.1", driver: "450.80.02", gcc: "10", clang: "11", capabilities: ["3.5", "8.6"], download: false}
  "11.4": {full: "11.4.4", driver: "450.80.02", gcc: "10", clang: "12", capabilities: ["3.5", "8.7"]}
  "11.5": {full: "11.5.2", driver: "450.80.02", gcc: "11", clang: "12", capabilities: ["3.5", "8.7"]}
  "11.6": {full: "11.6.2", driver: "450.80.02", gcc: "11", clang: "13", capabilities: ["3.5", "8.7"]}
  "11.7": {full: "11.7.1", driver: "450.80.02", gcc: "11", clang: "13", capabilities: ["3.5", "8.7"]}
  "11.8": {full: "11.8.0", driver: "450.80.02", gcc: "11", clang: "14", capabilities: ["3.5", "9.0"]}
  "12.0": {full: "12.0.1", driver: "525.60.13", gcc: "12", clang: "14", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.1": {full: "12.1.1", driver: "525.60.13", gcc: "12", clang: "15", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.2": {full: "12.2.2", driver: "525.60.13", gcc: "12", clang: "16", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.3": {full: "12.3.2", driver: "525.60.13", gcc: "12", clang: "16", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.4": {full: "12.4.1", driver: "525.60.13", gcc: "13", clang: "17", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.5": {full: "12.5.1", driver: "525.60.13", gcc: "13", clang: "17", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.6": {full: "12.6.0", driver: "525.60.13", gcc: "13", clang: "18", capabilities: ["5.0", "9.0"], cudnn: "8.9"}
  "12.8":
    {full: "12.8.1", driver: "525.60.13", gcc: "14", clang: "19", cudnn: "9.8",
     capabilities: ["5.0", "5.2", "5.3", "6.0", "6.1", "6.2", "7.0", "7.2", "7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "10.1", "12.0"]}
  "12.9":
    {full: "12.9.1", driver: "525.60.13", gcc: "14", clang: "19", cudnn: "9.8",
     capabilities: ["5.0", "5.2", "5.3", "6.0", "6.1", "6.2", "7.0", "7.2", "7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "10.1", "10.3", "12.0", "12.1"]}
# The full versions by which NVIDIA's manifests of cuDNN go.
cudnn: {"8.6": "8.6.0", "8.7": "8.7.0", "8.9": "8.9.7.29", "9.1": "9.1.1", "9.3": "9.3.0", "9.8": "9.8.0", "9.10": "9.10.2"}
releases:
  "1.15":
    bazel: {least: "0.24.1", most: "0.26.1", prefer: "0.26.1"}
    python: ["3.7"]
    compiler: gcc
    gcc: {least: "5", most: "9", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "10.0", most: "10.2", prefer: "10.0"}
    cudnn: {least: "7.4", most: "7", prefer: "7.4"}
    tensorrt: {least: "5", most: "6", prefer: "5.1"}
    pins: ["gast==0.2.2", "h5py<3", "numpy<1.19", "protobuf<3.20", "setuptools<81"]
    tree: [sycl]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      name: tensorflow-gpu
      code:
        - {kind: compiled, machine_code: ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"], ptx: {"7.0": "6.3"}}
    archives:
      "1.15.0": a5d49c00a175a61da7431a9b289747d62339be9cf37600330ad63b611f7f5dc9
      "1.15.2": d95d75d26a298211b5e802842e87fda5b8b14f6ad83719377b391e5fb71b8746
      "1.15.3": 9ab1d92e58eb813922b040acc7622b32d73c2d8d971fe6491a06f9df4c778151
      "1.15.4": e18c55e771ad136f9bf3a70ea8f0e2d36662b2ba7c890f9eaf7950554557c7fa
      "1.15.5": 4c4d23e311093ded2d2e287b18d7c45b07b5984ab88a1d2f91f8f13c886123db
  "2.0":
    bazel: {least: "0.24.1", most: "0.26.1", prefer: "0.26.1"}
    python: ["3.7"]
    compiler: gcc
    gcc: {least: "5", most: "9", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "10.0", most: "10.2", prefer: "10.0"}
    cudnn: {least: "7.4", most: "7", prefer: "7.4"}
    tensorrt: {least: "5", most: "6", prefer: "5.1"}
    pins: ["gast==0.2.2", "h5py<3", "numpy<1.19", "protobuf<3.20", "setuptools<81"]
    tree: [sycl]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      name: tensorflow-gpu
      code:
        - {kind: compiled, machine_code: ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"], ptx: {"7.0": "6.3"}}
    archives:
      "2.0.0": 49b5f0495cd681cbcb5296a4476853d4aea19a43bdd9f179c928a977308a0617
      "2.0.1": 29197d30923b9670992ee4b9c6161f50c7452e9a4158c720746e846080ac245a
      "2.0.2": a548742bbafd302eec51e2794d7687674a64f6b10ce1414073858cb83c0cefc2
      "2.0.3": 6314299a723441bd9892e5c2af182c2be7d2256e20e71026e1cb1264cb497f33
      "2.0.4": 6ca3ce1255da8d655080a89db10da03f72c361d7faecc9a35e6af26ff12c06e6
  "2.1":
    bazel: {least: "0.27.1", most: "0.29.1", prefer: "0.29.1"}
    python: ["3.7"]
    compiler: gcc
    gcc: {least: "5", most: "9", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "10.0", most: "10.2", prefer: "10.1"}
    cudnn: {least: "7.4", most: "7", prefer: "7.6"}
    tensorrt: {least: "6", most: "7", prefer: "6.0"}
    pins: ["gast==0.2.2", "h5py<3", "numpy<1.19", "protobuf<3.20", "setuptools<81"]
    tree: [sycl]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: compiled, machine_code: ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"], ptx: {"7.0": "6.4"}}
    archives:
      "2.1.0": 638e541a4981f52c69da4a311815f1e7989bf1d67a41d204511966e1daed14f7
      "2.1.1": a200bc16e4b630db3ac7225bcb6f239a76841967b0aec1d7d7bbe44dc5661318
      "2.1.2": 3f941cda0ed12dfef5472e46f1d0238ea85da7583d73f1132d2ef050fda6e8ad
      "2.1.3": cfa66cce372f486e95a42beb1aacfefdaf0092c5efaaaa92459b381fde931fb8
      "2.1.4": f5bd53802b616cc5b4fe5e57a5d3b0f090500a87790020d5fccb0773be7c4b47
  "2.2":
    bazel: {least: "2.0.0", most: "2.0.0", prefer: "2.0.0"}
    python: ["3.7", "3.8"]
    compiler: gcc
    gcc: {least: "5", most: "9", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "10.0", most: "10.2", prefer: "10.1"}
    cudnn: {least: "7.4", most: "7", prefer: "7.6"}
    tensorrt: {least: "6", most: "7", prefer: "6.0"}
    pins: ["h5py<3", "numpy<1.19", "protobuf<3.20", "setuptools<81"]
    tree: [sycl]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: compiled, machine_code: ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"], ptx: {"7.0": "6.4"}}
    archives:
      "2.2.0": 69cd836f87b8c53506c4f706f655d423270f5a563b76dc1cfa60fbc3184185a3
      "2.2.1": e6a28e64236d729e598dbeaa02152219e67d0ac94d6ed22438606026a02e0f88
      "2.2.2": fb4b5d26c5b983350f7ce8297b71176a86a69e91faf66e6ebb1e58538ad3bb51
      "2.2.3": 5e6c779ca8392864d436d88893461dcce783c3a8d46dcb2b2f2ee8ece3cc4538
  "2.3":
    bazel: {least: "3.1.0", most: "3", prefer: "3.1.0"}
    python: ["3.7", "3.8"]
    compiler: gcc
    gcc: {least: "5", most: "10", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "10.0", most: "10.2", prefer: "10.1"}
    cudnn: {least: "7.4", most: "7", prefer: "7.6"}
    tensorrt: {least: "6", most: "7", prefer: "6.0"}
    pins: ["h5py<3", "numpy<1.19", "protobuf<3.20", "setuptools<81"]
    tree: [lite, sycl]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: compiled, machine_code: ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"], ptx: {"7.0": "6.4"}}
    archives:
      "2.3.0": 2595a5c401521f20a2734c4e5d54120996f8391f00bb62a57267d930bce95350
      "2.3.1": ee534dd31a811f7a759453567257d1e643f216d8d55a25c32d2fbfff8153a1ac
      "2.3.2": 21a703d2e68cd0677f6f9ce329198c24fd8203125599d791af9f1de61aadf31f
      "2.3.3": b91e5bcd373b942c4a62c6bcb7ff6f968b1448152b82f54a95dfb0d8fb9c6093
      "2.3.4": 195947838b0918c15d79bc6ed85ff714b24d6d564b4d07ba3de0b745a2f9b656
  "2.4":
    bazel: {least: "3.1.0", most: "3", prefer: "3.1.0"}
    python: ["3.7", "3.8"]
    compiler: gcc
    gcc: {least: "5", most: "10", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.0"}
    cudnn: {least: "8.0", most: "8", prefer: "8.0"}
    tensorrt: {least: "7", most: "7", prefer: "7.1"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"]}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.0"}}
    archives:
      "2.4.0": 26c833b7e1873936379e810a39d14700281125257ddda8cd822c89111db6f6ae
      "2.4.1": f681331f8fc0800883761c7709d13cda11942d4ad5ff9f44ad855e9dc78387e0
      "2.4.2": edc88da97277906513d53eeee57997a2036fa32ac1f1937730301764fa06cdc0
      "2.4.3": cafd520c753f8755a9eb1262932f685dc722d8658f08373f8ec88d8acd58d7d4
      "2.4.4": f1abc3ed92c3ce955db2a7db5ec422a3a98f015331183194f97b99fe77a09bb4
  "2.5":
    bazel: {least: "3.7.2", most: "3", prefer: "3.7.2"}
    python: ["3.7", "3.8", "3.9"]
    compiler: gcc
    gcc: {least: "5", most: "10", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "7", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "6.3"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    archives:
      "2.5.0": 233875ea27fc357f6b714b2a0de5f6ff124b50c1ee9b3b41f9e726e9e677b86c
      "2.5.1": 8d2728e155a3aa6befd9cb3d0980fabd25e2142d124f8f6b6c78cdf17ff79da5
      "2.5.2": bcccc6ba0b8ac1d10d3302f766eed71911acecc0bc43d0bd27d97a1e7ce275a8
      "2.5.3": 58d69b7163f7624debc243750976d27fa7dddbc6fb7c5215aec94732bcc670e1
  "2.6":
    bazel: {least: "3.7.2", most: "3", prefer: "3.7.2"}
    python: ["3.7", "3.8", "3.9"]
    compiler: gcc
    gcc: {least: "5", most: "10", prefer: "7"}
    clang: {least: "8", most: "12", prefer: "11"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "7", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "keras<2.7", "tensorflow-estimator<2.7", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "6.3"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    archives:
      "2.6.0": 41b32eeaddcbc02b0583660bcf508469550e4cd0f86b22d2abe72dfebeacde0f
      "2.6.1": 8e457f617bc2eb43de2a51900e7922b60a8107e2524b2576438f1acccee1d043
      "2.6.2": e68c1d346fc3d529653530ca346b2c62f5b31bd4fcca7ffc9c65bb39ab2f6ed3
      "2.6.3": 7a71dde0987677b9512b202eb6ae119e0e308b1ea15b66dcfce001a44873997b
      "2.6.4": 6a9e54f46039ef0a6f0a1adf19befa510044d3203d1e124dba8318ec4b1e0210
      "2.6.5": 305da42845ac584a42494e521c92a88ce92ee47d93022d4c0bb45180b5c19a8c
  "2.7":
    bazel: {least: "3.7.2", most: "4", prefer: "3.7.2"}
    python: ["3.7", "3.8", "3.9"]
    compiler: gcc
    gcc: {least: "7", most: "11", prefer: "7"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "8", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "6.3"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    lite_wheel: {version: "2.7.0", python: ["3.7", "3.8", "3.9"]}
    archives:
      "2.7.0": bb124905c7fdacd81e7c842b287c169bbf377d29c74c9dacc04f96c9793747bb
      "2.7.1": abebe2cf5ca379e18071693ca5f45b88ade941b16258a21cc1f12d77d5387a21
      "2.7.2": b3c8577f3b7cc82368ff7f9315821d506abd2f716ea6692977d255b7d8bc54c0
      "2.7.3": b576c2e124cd6d4d04cbfe985430a0d955614e882172b2258217f0ec9b61f39b
      "2.7.4": 75b2e40a9623df32da16d8e97528f5e02e4a958e23b1f2ee9637be8eec5d021b
  "2.8":
    bazel: {least: "4.2.1", most: "4", prefer: "4.2.1"}
    python: ["3.7", "3.8", "3.9", "3.10"]
    compiler: gcc
    gcc: {least: "7", most: "11", prefer: "7"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "8", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.12", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "6.3"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    lite_wheel: {version: "2.8.0", python: ["3.7", "3.8", "3.9"]}
    archives:
      "2.8.0": 66b953ae7fba61fd78969a2e24e350b26ec116cf2e6a7eb93d02c63939c6f9f7
      "2.8.1": 4b487a63d6f0c1ca46a2ac37ba4687eabdc3a260c222616fa414f6df73228cec
      "2.8.2": b3f860c02c22a30e9787e2548ca252ab289a76b7778af6e9fa763d4aafd904c7
      "2.8.3": 4b7ecbe50b36887e1615bc2a582cb86df1250004d8bb540e18336d539803b5a7
      "2.8.4": c08a222792bdbff9da299c7885561ee27b95d414d1111c426efac4ccdce92cde
  "2.9":
    bazel: {least: "4.2.2", most: "5", prefer: "5.0.0"}
    python: ["3.7", "3.8", "3.9", "3.10"]
    compiler: gcc
    gcc: {least: "9.3.1", most: "12", prefer: "9"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.0", most: "11.4", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "8", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.17", x86_64: [avx]}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.0"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    lite_wheel: {version: "2.9.1", python: ["3.7", "3.8", "3.9"]}
    archives:
      "2.9.0": 8087cb0c529f04a4bfe480e49925cd64a904ad16d8ec66b98e2aacdfd53c80ff
      "2.9.1": 6eaf86ead73e23988fe192da1db68f4d3828bcdd0f3a9dc195935e339c95dbdc
      "2.9.2": 8cd7ed82b096dc349764c3369331751e870d39c86e73bbb5374e1664a59dcdf7
      "2.9.3": 59d09bd00eef6f07477eea2f50778582edd4b7b2850a396f1fd0c646b357a573
  "2.10":
    bazel: {least: "5.1.1", most: "5", prefer: "5.1.1"}
    python: ["3.7", "3.8", "3.9", "3.10"]
    compiler: gcc
    gcc: {least: "9.3.1", most: "12", prefer: "9"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.0", most: "11.8", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "8", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.0"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    lite_wheel: {version: "2.10.0", python: ["3.7", "3.8", "3.9"]}
    archives:
      "2.10.0": b5a1bb04c84b6fe1538377e5a1f649bb5d5f0b2e3625a3c526ff3a8af88633e8
      "2.10.1": 622a92e22e6f3f4300ea43b3025a0b6122f1cc0e2d9233235e4c628c331a94a3
  "2.11":
    bazel: {least: "5.3.0", most: "5", prefer: "5.3.0"}
    python: ["3.7", "3.8", "3.9", "3.10"]
    compiler: gcc
    gcc: {least: "9.3.1", most: "12", prefer: "9"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.0", most: "11.8", prefer: "11.2"}
    cudnn: {least: "8.0", most: "8", prefer: "8.1"}
    tensorrt: {least: "7", most: "8", prefer: "7.2"}
    pins: ["numpy<2", "protobuf<3.20", "wheel<0.40", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.0"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.2"}}
    lite_wheel: {version: "2.11.0", python: ["3.7", "3.8", "3.9"]}
    archives:
      "2.11.0": 99c732b92b1b37fc243a559e02f9aef5671771e272758aa4aec7f34dc92dac48
      "2.11.1": 624ed1cc170cdcc19e8a15d8cdde989a9a1c6b0534c90b38a6b2f06fb2963e5f
  "2.12":
    bazel: {least: "5.3.0", most: "5", prefer: "5.3.0"}
    python: ["3.8", "3.9", "3.10", "3.11"]
    compiler: gcc
    gcc: {least: "9.3.1", most: "12", prefer: "9"}
    clang: {least: "8", most: "16", prefer: "14"}
    cuda: {least: "11.2", most: "11.8", prefer: "11.8"}
    cudnn: {least: "8.0", most: "8", prefer: "8.6"}
    tensorrt: {least: "7", most: "8", prefer: "8.4"}
    pins: ["numpy<2", "wheel<0.40", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.0"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.8"}}
    lite_wheel: {version: "2.12.0", python: ["3.8", "3.9"]}
    archives:
      "2.12.0": c030cb1905bff1d2446615992aad8d8d85cbe90c4fb625cee458c63bf466bc8e
      "2.12.1": 6bc4600cc0b88e9e40f1800096f5bddbbd3b6e5527a030dea631b87f2ae46b5b
  "2.13":
    bazel: {least: "5.3.0", most: "5", prefer: "5.3.0"}
    python: ["3.8", "3.9", "3.10", "3.11"]
    compiler: clang
    gcc: {least: "9.3.1", most: "12", prefer: "12"}
    clang: {least: "12", most: "16", prefer: "16"}
    cuda: {least: "11.2", most: "11.8", prefer: "11.8"}
    cudnn: {least: "8.0", most: "8", prefer: "8.6"}
    tensorrt: {least: "7", most: "8", prefer: "8.4"}
    pins: ["numpy<2", "wheel<0.40", "setuptools<81"]
    tree: [lite]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.1"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.8"}}
    lite_wheel: {version: "2.13.0", python: ["3.8", "3.9", "3.10"]}
    archives:
      "2.13.0": e58c939079588623e6fa1d054aec2f90f95018266e0a970fd353a5244f5173dc
      "2.13.1": 89c07aebd4f41fbe0d08cc88aef00305542134f2f16d3b62918dc3c1182f33e2
  "2.14":
    bazel: {least: "6.1.0", most: "6", prefer: "6.1.0"}
    python: ["3.9", "3.10", "3.11"]
    compiler: clang
    gcc: {least: "9.3.1", most: "12", prefer: "12"}
    clang: {least: "12", most: "16", prefer: "16"}
    cuda: {least: "11.8", most: "12.2", prefer: "11.8"}
    cudnn: {least: "8.6", most: "8", prefer: "8.7"}
    tensorrt: {least: "8", most: "8", prefer: "8.5"}
    pins: ["numpy<2", "setuptools<81"]
    tree: [lite, hermetic_python, asks_clang]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "3.5"
      code:
        - {kind: generated, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.1"}}
        - {kind: compiled, machine_code: ["3.5", "5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "7.8"}}
    lite_wheel: {version: "2.14.0", python: ["3.8", "3.9", "3.10", "3.11"]}
    archives:
      "2.14.0": ce357fd0728f0d1b0831d1653f475591662ec5bca736a94ff789e6b1944df19f
      "2.14.1": 6b31ed347ed7a03c45b906aa41628ac91c3db7c84cb816971400d470e58ba494
  "2.15":
    bazel: {least: "6.1.0", most: "6", prefer: "6.1.0"}
    python: ["3.9", "3.10", "3.11"]
    compiler: clang
    gcc: {least: "9.3.1", prefer: "12"}
    clang: {least: "12", most: "17", prefer: "16"}
    cuda: {least: "11.8", most: "12.4", prefer: "12.2"}
    cudnn: {least: "8.6", most: "8", prefer: "8.9"}
    tensorrt: {least: "8", most: "8", prefer: "8.6"}
    pins: ["numpy<2", "setuptools<81"]
    tree: [lite, hermetic_python, asks_clang]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "5.0"
      extra: and-cuda
      code:
        - {kind: generated, machine_code: ["5.0", "6.0", "7.0", "7.5"], ptx: {"8.0": "7.1"}}
        - {kind: compiled, machine_code: ["5.0", "6.0", "7.0", "7.5", "8.0"], ptx: {"8.0": "8.1"}}
    archives:
      "2.15.0": 9cec5acb0ecf2d47b16891f8bc5bc6fbfdffe1700bdadc0d9ebe27ea34f0c220
      "2.15.1": f36416d831f06fe866e149c7cd752da410a11178b01ff5620e9f265511ed57cf
  "2.16":
    bazel: {least: "6.5.0", most: "6", prefer: "6.5.0"}
    python: ["3.9", "3.10", "3.11", "3.12"]
    compiler: clang
    gcc: {least: "9.3.1", prefer: "12"}
    clang: {least: "14", prefer: "17"}
    cuda: {least: "11.8", most: "12.4", prefer: "12.3"}
    cudnn: {least: "8.6", most: "8", prefer: "8.9"}
    tensorrt: {least: "8", most: "8", prefer: "8.6"}
    pins: ["numpy<2", "setuptools<81"]
    tree: [lite, hermetic_python, asks_clang]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      code:
        - {kind: generated, machine_code: ["5.0", "6.0", "7.0", "8.0"], ptx: {"9.0a": "8.0"}}
        - {kind: compiled, machine_code: ["5.0", "6.0", "7.0", "8.0", "9.0"], ptx: {"9.0": "8.1"}}
    archives:
      "2.16.1": c729e56efc945c6df08efe5c9f5b8b89329c7c91b8f40ad2bb3e13900bd4876d
      "2.16.2": 023849bf253080cb1e4f09386f5eb900492da2288274086ed6cfecd6d99da9eb
  "2.17":
    bazel: {least: "6.5.0", most: "6", prefer: "6.5.0"}
    python: ["3.9", "3.10", "3.11", "3.12"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "14", prefer: "17"}
    cuda: {least: "11.8", most: "12.4", prefer: "12.3"}
    cudnn: {least: "8.6", most: "8", prefer: "8.9"}
    tensorrt: {least: "8", most: "8", prefer: "8.6"}
    pins: ["numpy<2", "setuptools<81"]
    tree: [lite, hermetic_python, asks_clang, wheel_target]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0a": "8.3"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.1"}}
    archives:
      "2.17.0": 9cc4d5773b8ee910079baaecb4086d0c28939f024dd74b33fc5e64779b6533dc
      "2.17.1": 2d3cfb48510f92f3a52fb05b820481c6f066a342a9f5296fe26d72c4ea757700
  "2.18":
    bazel: {least: "6.5.0", most: "6", prefer: "6.5.0"}
    python: ["3.9", "3.10", "3.11", "3.12"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "16", prefer: "17"}
    cuda: {least: "12.3", most: "12.6", prefer: "12.5"}
    cudnn: {least: "9.1", most: "9", prefer: "9.3"}
    tensorrt: null
    pins: ["setuptools<81"]
    tree: [lite, hermetic_python, asks_clang, wheel_target, hermetic_cuda]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0a": "8.3"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.3"}}
    archives:
      "2.18.0": d7876f4bb0235cac60eb6316392a7c48676729860da1ab659fb440379ad5186d
      "2.18.1": 467c512b631e72ad5c9d5c16b23669bcf89675de630cfbb58f9dde746d34afa8
  "2.19":
    bazel: {least: "6.5.0", most: "6", prefer: "6.5.0"}
    python: ["3.9", "3.10", "3.11", "3.12"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "16", prefer: "18"}
    cuda: {least: "12.3", most: "12.6", prefer: "12.5"}
    cudnn: {least: "9.1", most: "9", prefer: "9.3"}
    tensorrt: null
    pins: ["setuptools<81"]
    tree: [lite, hermetic_python, asks_clang, wheel_target, hermetic_cuda]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0a": "8.5"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.3"}}
    archives:
      "2.19.0": 4691b18e8c914cdf6759b80f1b3b7f3e17be41099607ed0143134f38836d058e
      "2.19.1": fcfb3e88ab3eebdbab98a03c869a4d2616d52ea166c8d8021de1ef921b47be8d
  "2.20":
    bazel: {least: "7.4.1", most: "7", prefer: "7.4.1"}
    python: ["3.9", "3.10", "3.11", "3.12", "3.13"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "16", prefer: "18"}
    cuda: {least: "12.5", most: "12.9", prefer: "12.5"}
    cudnn: {least: "9.1", most: "9", prefer: "9.3"}
    tensorrt: null
    pins: ["setuptools<81"]
    tree: [lite, hermetic_python, asks_clang, wheel_target, hermetic_cuda, wheel_type]
    wheel: {glibc: "2.17", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      newest_cudnn: true
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0a": "8.5"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.3"}}
    archives:
      "2.20.0": a640d1f97be316a09301dfc9347e3d929ad4d9a2336e3ca23c32c93b0ff7e5d0
  "2.21":
    bazel: {least: "7.7.0", most: "7", prefer: "7.7.0"}
    python: ["3.10", "3.11", "3.12", "3.13"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "16", prefer: "18"}
    cuda: {least: "12.5", most: "12.9", prefer: "12.5"}
    cudnn: {least: "9.1", most: "9", prefer: "9.3"}
    tensorrt: null
    pins: []
    tree: [lite, hermetic_python, asks_clang, wheel_target, hermetic_cuda, wheel_type, hermetic_cc]
    wheel: {glibc: "2.27", x86_64: [avx], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      newest_cudnn: true
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0": "8.5"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.3"}}
    archives:
      "2.21.0": null
  "2.22":
    bazel: {least: "7.7.0", most: "7", prefer: "7.7.0"}
    python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
    compiler: clang
    gcc: {least: "12", prefer: "13"}
    clang: {least: "16", prefer: "18"}
    cuda: {least: "12.5", most: "12.9", prefer: "12.5"}
    cudnn: {least: "9.1", most: "9", prefer: "9.10"}
    tensorrt: null
    pins: []
    tree: [lite, hermetic_python, asks_clang, wheel_target, hermetic_cuda, wheel_type, hermetic_cc]
    wheel: {glibc: "2.27", x86_64: [avx, f16c], aarch64: []}
    gpu_wheel:
      least_capability: "6.0"
      extra: and-cuda
      newest_cudnn: true
      code:
        - {kind: generated, machine_code: ["6.0", "7.0", "8.0", "8.9"], ptx: {"9.0": "8.5"}}
        - {kind: compiled, machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"], ptx: {"9.0": "8.3"}}
    archives:
      "2.22.0": null
