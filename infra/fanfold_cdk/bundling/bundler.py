"""Puts dependencies, Fanfold, the manifest and the user's code together."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from zipfile import ZipFile

from fanfold.adapters.aws.deployment import MANIFEST_FILE
from fanfold_cdk.bundling import runtime
from fanfold_cdk.bundling.completeness import refuse_incomplete
from fanfold_cdk.bundling.dependencies import Requirements, add_folder, dependency_zip, files_in
from fanfold_cdk.bundling.gitignore import Gitignore
from fanfold_cdk.bundling.patterns import Patterns
from fanfold_cdk.bundling.selection import Selection, Selector, copy_files
from fanfold_cdk.bundling.target import Target
from fanfold_cdk.errors import DeploymentError
from fanfold_cdk.project import Project

_MB = 1024 * 1024
_ZIP_LIMIT = 250 * _MB  # Lambda's, unzipped
_IMAGE_FOLDER = "fanfold-bundle"


@dataclass
class Bundler:
    """What it returns lasts as long as it does. The CDK copies an asset when it is declared."""

    project: Project
    target: Target
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    extras: Sequence[str] = ()  # requirements of every bundle
    skip: Path | None = None

    def __post_init__(self) -> None:
        self._exclude, self._include = Patterns(self.exclude), Patterns(self.include)
        self._scratch = TemporaryDirectory(prefix="fanfold-bundles-")
        self._dependencies: dict[Requirements | None, Path] = {}
        self._copies: dict[tuple[str, ...], Path] = {}  # of Fanfold, by what each goes without
        self._selections: list[Selection] = []
        self._doubts: list[str] = []

    def close(self) -> None:
        self._scratch.cleanup()

    def warnings(self) -> Iterator[tuple[str, str]]:
        """What the user should know of the bundles so far, each with the id of its kind."""
        for selection in self._selections:
            if left_out := selection.omissions():
                yield (
                    "fanfold:leftOut",
                    f"Left out of the bundle of {selection.root}: {left_out}. Name what workers "
                    "need in include=[...]. What exclude=[...] matches is not listed here.",
                )
        used = {pattern for each in self._selections for pattern in each.used_includes}
        for pattern in self._include.all if self._selections else ():
            if pattern not in used:
                yield (
                    "fanfold:unusedInclude",
                    f"The pattern {pattern!r} of include= matches nothing in "
                    f"{self.project.root}. Paths are taken from that folder.",
                )
        yield from (("fanfold:checkBundle", doubt) for doubt in self._doubts)

    def engine(self) -> Path:
        """For every Lambda that runs no user code."""
        return self._zip(None, [self._fanfold(runtime.ZIP)])

    def pool(self, requirements: Requirements) -> Path:
        sizes = ((self.project.root / file).stat().st_size for file in self._sources.files)
        self._refuse_past_limit(sum(sizes))
        bundle = self._zip(requirements, [self._fanfold(runtime.ZIP), self._user_code])
        with ZipFile(bundle) as archive:
            self._refuse_past_limit(sum(entry.file_size for entry in archive.infolist()))
        return bundle

    def image(self, requirements: Requirements, image: str | Path) -> Path:
        """A build context: the user's Dockerfile or base image, with the bundle copied on top."""
        context = self._folder()
        if Path(image).exists():
            dockerfile = Path(image) / "Dockerfile" if Path(image).is_dir() else Path(image)
            if not dockerfile.is_file():
                raise DeploymentError(f"The image folder {image} has no Dockerfile. Add one.")
            self._copy_context(dockerfile, context)
            recipe = dockerfile.read_text()
        elif isinstance(image, str) and (":" in image or "@" in image):
            recipe = f"FROM {image}"
        else:
            raise DeploymentError(
                f"The image {str(image)!r} is neither a Dockerfile, nor a folder with one, nor "
                "an image name with a tag."
            )
        (context / "Dockerfile").write_text(f"{recipe}\nCOPY {_IMAGE_FOLDER}/ /var/task/\n")
        bundle = self._zip(requirements, [self._fanfold(runtime.IMAGE), self._user_code])
        with ZipFile(bundle) as archive:
            for entry in archive.infolist():
                unpacked = Path(archive.extract(entry, context / _IMAGE_FOLDER))
                unpacked.chmod(entry.external_attr >> 16 & 0o777)
        return context

    def _copy_context(self, dockerfile: Path, context: Path) -> None:
        root = dockerfile.parent.resolve()
        selection = self._select(root, Gitignore(root / dockerfile.name, root))
        copy_files(root, selection.files, context)
        # Docker takes the first of these. It is to hold for the user's files, and not the bundle.
        choices = (root / f"{dockerfile.name}.dockerignore", root / ".dockerignore")
        if ignore_file := next(filter(Path.is_file, choices), None):
            ours = f"\n!Dockerfile\n!{_IMAGE_FOLDER}\n!{_IMAGE_FOLDER}/**\n"
            (context / "Dockerfile.dockerignore").unlink(missing_ok=True)
            (context / ".dockerignore").write_bytes(ignore_file.read_bytes() + ours.encode())

    def _select(self, root: Path, git: Gitignore | None, only: Path | None = None) -> Selection:
        selection = Selector(root, self._exclude, self._include, git, self.skip).select(only)
        if selection not in self._selections:
            self._selections.append(selection)
            if git and git.ignores_home:
                self._doubts.append(
                    f"Git ignores all of {git.home}, so only its narrower rules are applied "
                    "there. Name what is private in exclude=[...]."
                )
        return selection

    def _folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch.name))

    def _zip(self, requirements: Requirements | None, folders: Sequence[Path]) -> Path:
        if requirements not in self._dependencies:
            made = dependency_zip(requirements, self.target, self._folder(), self.extras)
            self._dependencies[requirements] = made
        bundle = self._folder() / "bundle.zip"
        shutil.copyfile(self._dependencies[requirements], bundle)
        with ZipFile(bundle, "a") as archive:
            for folder in folders:
                if clashes := sorted(set(archive.namelist()).intersection(files_in(folder))):
                    raise DeploymentError(
                        f"The app's file {clashes[0]} is also a file of a package that is bundled "
                        "with it. Rename it, or leave it out with exclude=[...]."
                    )
                add_folder(archive, folder)
        return bundle

    def _fanfold(self, without: tuple[str, ...]) -> Path:
        if without not in self._copies:
            folder = self._copies[without] = self._folder()
            runtime.copy_fanfold(without, folder)
            (folder / MANIFEST_FILE).write_text(self.project.manifest.model_dump_json(), "utf-8")
            self.target.compile(folder)
        return self._copies[without]

    @cached_property
    def _sources(self) -> Selection:
        project = self.project
        if project.only:
            return self._select(project.root, None, project.only)
        git = Gitignore(project.root / project.file, project.import_root)
        return self._select(project.root, git)

    @cached_property
    def _user_code(self) -> Path:
        self._doubts += refuse_incomplete(self.project, self._sources, self._folder())
        folder = self._folder()
        copy_files(self.project.root, self._sources.files, folder)
        self.target.compile(folder)
        return folder

    def _refuse_past_limit(self, size: int) -> None:
        if size > _ZIP_LIMIT:
            raise DeploymentError(
                f"The bundle of {self.project.root} takes {size // _MB} MB, and Lambda allows "
                f"{_ZIP_LIMIT // _MB}. Leave files out with exclude=[...], or use Pool(image=...)."
            )
