<#
.SYNOPSIS
Installs tfctl and triggerfishd on Windows.
.PARAMETER Source
A release URL or folder, a .zip with checksums.txt beside it, or a git URL (needs git and Go).
.PARAMETER Prefix
The programs go to Prefix\bin. Without it they go to %LOCALAPPDATA%\Triggerfish\bin, which joins your PATH.
#>
param([string]$Source, [string]$Prefix = $env:PREFIX)

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$DefaultSource = ''
$Programs = 'triggerfishd.exe', 'tfctl.exe'

function Assert-Url([string]$Location) {
    if ($Location -notmatch '://' -or $Location -match '^(ssh|file)://') { return }
    $url = [uri]$Location
    if ($url.UserInfo -or $Location -match '[?#]') { throw 'Give a URL with no password or query.' }
    if ($url.Scheme -ne 'https' -and -not ($url.Scheme -eq 'http' -and $url.IsLoopback)) {
        throw 'The source needs https, as anyone on the way could change the programs and their checksums; http is only for localhost.'
    }
}

function Save-File([string]$From, [string]$To) {
    if ($From -notmatch '://') { Copy-Item -LiteralPath $From -Destination $To; return }
    # Windows PowerShell's own client would follow a redirect to plain http.
    curl.exe -fsSLg --proto-redir '=https' --max-time 1800 --max-filesize 536870912 -o $To $From
    if ($LASTEXITCODE) { throw "Cannot get $From. A release has checksums.txt beside its archives, and a git URL ends in .git or starts with git+." }
}

function Save-Release([string]$Folder, [string]$Name, [string]$Stage) {
    Save-File "${Folder}checksums.txt" "$Stage/checksums.txt"
    $line = Get-Content -LiteralPath "$Stage/checksums.txt" | Where-Object { $_ -match "^\w+ +\*?$([regex]::Escape($Name))\s*$" } | Select-Object -First 1
    if (-not $line) { throw "${Folder}checksums.txt does not list ${Name}: take both from one release, and keep their names." }
    Save-File "$Folder$Name" "$Stage/archive.zip"
    if ((Get-FileHash -LiteralPath "$Stage/archive.zip" -Algorithm SHA256).Hash -ne $line.Split(' ')[0]) {
        throw "$Name is damaged: its checksum is not the one in checksums.txt. Nothing was changed; download it again."
    }
    Expand-Archive -LiteralPath "$Stage/archive.zip" -DestinationPath "$Stage/new"
}

function Build-Source([string]$Url, [string]$Stage) {
    git clone --quiet -- $Url "$Stage/source"
    if ($LASTEXITCODE) { throw "Cannot clone $Url." }
    $version = git -C "$Stage/source" describe --tags --always
    $cgo, $env:CGO_ENABLED = $env:CGO_ENABLED, '0'
    go build -C "$Stage/source" -tags stdjson -ldflags "-s -w -X triggerfish/messages.Version=$version" -o "$Stage/new/" ./cmd/...
    $env:CGO_ENABLED = $cgo
    if ($LASTEXITCODE) { throw 'The build failed. Nothing was changed.' }
}

# Both or neither. Windows lets a running program be moved, though not replaced.
function Move-Programs([string]$Stage, [string]$Bin) {
    $placed = @()
    try {
        foreach ($program in $Programs) {
            if (Test-Path -LiteralPath "$Bin/$program") { Move-Item -LiteralPath "$Bin/$program" -Destination "$Stage/old-$program" }
            Move-Item -LiteralPath "$Stage/new/$program" -Destination "$Bin/$program"
            $placed += $program
        }
    } catch {
        foreach ($program in $Programs) {
            if ($program -in $placed) { Remove-Item -LiteralPath "$Bin/$program" }
            if (Test-Path -LiteralPath "$Stage/old-$program") { Move-Item -LiteralPath "$Stage/old-$program" -Destination "$Bin/$program" }
        }
        throw
    }
}

if (-not $Source) { $Source = $DefaultSource }
if (-not $Source) { throw 'Say where to install from: install.ps1 -Source <release URL or folder, .zip, or git URL>.' }
$Source = $Source.TrimEnd('/', '\')
$location = $Source -replace '^git\+'
Assert-Url $location

$root = if ($Prefix) { $Prefix } else { Join-Path $env:LOCALAPPDATA 'Triggerfish' }
$bin = (New-Item -ItemType Directory -Force -Path (Join-Path $root 'bin')).FullName
$stage = (New-Item -ItemType Directory -Path (Join-Path $bin ".triggerfish-install-$PID")).FullName
try {
    if ($Source -match '^(git\+|git@|ssh://|file://)|\.git$') {
        Build-Source $location $stage
    } elseif ($Source -match '^(.*?)([^/\\]+\.zip)$') {
        Save-Release $Matches[1] $Matches[2] $stage
    } else {
        Save-Release "$Source/" 'triggerfish_windows_amd64.zip' $stage
    }
    $version = & "$stage/new/triggerfishd.exe" --version
    if (-not $version -or (& "$stage/new/tfctl.exe" version) -ne "tfctl $version") {
        throw 'The programs do not run here, or are not of one version. Nothing was changed.'
    }
    Move-Programs $stage $bin
} finally {
    Remove-Item -LiteralPath $stage -Recurse -Force -ErrorAction SilentlyContinue
}

"Installed Triggerfish $version in $bin."
$path = [Environment]::GetEnvironmentVariable('Path', 'User')
if (-not $Prefix -and $bin -notin ($path -split ';')) {
    [Environment]::SetEnvironmentVariable('Path', "$bin;$path", 'User')
    'That folder is on the PATH of each new terminal.'
}
'Run "tfctl" to set up a model and start talking, or "tfctl restart" if the daemon is running.'
