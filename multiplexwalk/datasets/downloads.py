"""Real gene networks and disease genes, downloaded on request."""

from pathlib import Path

import pandas as pd

from multiplexwalk.errors import InputError
from multiplexwalk.graphs.gene_ids import to_gene_symbols
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.names import Names, as_list, require_known
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import held_warnings
from multiplexwalk.runtime.staging import PathLike

_GITHUB = "https://raw.githubusercontent.com"
_NETWORKS = (
    f"{_GITHUB}/anthbapt/multixrank/873816443225851abbb5a02c5c66bb4c8d3e3bf6"
    "/multixrank/tests/test_data/biological/networks"
)
_HETIONET = f"{_GITHUB}/dhimmel/integrate/93feba1765fbcd76fd79e22f25121f5399629148/compile"
_MULTIOME = (
    f"{_GITHUB}/menchelab/MultiOme/cce867dbfc975133cc3ea730dd0d78f24ccfb60d/data/network_edgelists"
)
_MULTIOME_LAYERS = {
    "go_process": "GOBP",
    "go_function": "GOMF",
    "mouse_phenotype": "MP",
    "coessential": "co-essential",
    "copathway": "reactome_copathway",
}
_TISSUES = {
    "adipose": "ADS",
    "aorta": "ATA",
    "tibial_artery": "ATT",
    "basal_ganglia": "BRB",
    "heart": "HRV",
    "pancreas": "PNC",
    "thyroid": "THY",
    "tibial_nerve": "TNV",
}
_CHECKSUMS = {
    "m01ppi.tsv": "9d547b66a784ea2475228cc7029b92d4c3ffd39c75e702e1b8f23e1caa89753b",
    "m01complexes.tsv": "d58aa0c0adf500fac11252ca3245bb9118f5761f942cc4df563cfbdc58ebb251",
    "m01reactome.tsv": "bbc8394a1f52f1b10c665c99040701142c4906961183ed8546e47444c8932dfe",
    "DaG-association.tsv": "571b45f4007045d904d926d8a01840f359345d37bc9d1db15d4dab1d38691e84",
    "GOBP.tsv": "da82b81a16ee627902f1ee80e8d50972d054dd19cb9c2a2a4287c13e3176848f",
    "GOMF.tsv": "c6b5a4ae727920301d3009898ef92fc76ec07bad9a9fb81db97a50db2551ca58",
    "MP.tsv": "09e36805cb490ed53eb3a6d3872fd6dd8a2795c55bc4cb277e86ad217a7e173a",
    "co-essential.tsv": "d09f1d87302016a637126299f3be2a0fdf0911da43a37447667c9dfac1bb1ef6",
    "coex_ADS.tsv": "7728b90c0ae2c9833be5895af493eb1fd0ce67be6876330c6c305c3c31540d73",
    "coex_ATA.tsv": "ec5a4b97d3955a2b6c1f8d30f16cf266e168fb81d4ca4648970c7a3fa84a76db",
    "coex_ATT.tsv": "d330d9045d0f47747eee0cdbd4a2b13bf6ef7d08a76b1014cd823301cabd34a4",
    "coex_BRB.tsv": "19e1adccd92b90c7137cf4d00d2a27efaed320a913991f4cc815ab555f55a1d0",
    "coex_HRV.tsv": "5e801871f7695e1e7c2b749fd65506137b77e8b3f738d34eb4cba193a2733ff2",
    "coex_PNC.tsv": "9297e082f803e3f78a548d1c296bdcd0b8e8c71d32fdfabbbb09ced768af2e94",
    "coex_THY.tsv": "2d73a1e35ab330b3dd7afb8acada35077b6e4ca73f3b5d5de24c0cf5fba2cf87",
    "coex_TNV.tsv": "4eea94e277c406e3373cff00b5dd78a9b0bad5db79ecbfa8b1e27beb119f034a",
    "reactome_copathway.tsv": "3546b1ac04e7edcc9ede0b8b7b91de91be25de26156750ec0bb04f3c7906c148",
}
_HETIONET_COLUMNS = {
    "gene_symbol": "gene",
    "doid_id": "disease",
    "doid_name": "disease_name",
    "sources": "sources",
    "license": "license",
}


@working("Fetching the networks")
def fetch_gene_networks(folder: PathLike | None = None, *, mirror: str | None = None) -> Multiplex:
    """Fetch the three human gene networks that come with MultiXrank (5 MB, MIT licence).

    The first call downloads them into the user's cache, or into the folder that the environment
    variable `MULTIPLEXWALK_DATA` names.

    Parameters
    ----------
    folder
        A folder that already holds m01ppi.tsv, m01complexes.tsv and m01reactome.tsv, at any depth.
        Nothing is then downloaded.
    mirror
        An address to download those files from, in place of MultiXrank's repository. Give this or
        `folder`, not both.

    Returns
    -------
    Multiplex
        The layers "ppi", "complexes" and "reactome", whose nodes are HGNC symbols.

    References
    ----------
    Baptista et al. (2022).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> list(mw.datasets.fetch_gene_networks())  # doctest: +SKIP
    ['ppi', 'complexes', 'reactome']
    """
    layers = {}
    for name in ("ppi", "complexes", "reactome"):
        path = _obtain(f"m01{name}.tsv", folder, mirror, _NETWORKS)
        layers[name] = Layer.from_edges(_pairs(path, header=None))
    return Multiplex(layers)


@working("Fetching the networks")
def fetch_human_multiplex(
    folder: PathLike | None = None, *, tissues: Names | None = None, mirror: str | None = None
) -> Multiplex:
    """Fetch nine networks of human genes, on approved symbols (20 MB, MIT licences).

    The first call downloads them into the same cache as `fetch_gene_networks` uses.

    Parameters
    ----------
    folder
        A folder that already holds the files, at any depth. Nothing is then downloaded.
    tissues
        The GTEx tissues whose co-expression is pooled in one layer, of "adipose", "aorta",
        "tibial_artery", "basal_ganglia", "heart", "pancreas", "thyroid" and "tibial_nerve".
        None takes all, and an empty list leaves the layer out.
    mirror
        An address to download the files from, in place of their repositories. Give this or
        `folder`, not both.

    Returns
    -------
    Multiplex
        The layers of `fetch_gene_networks`, and from MultiOme "go_process", "go_function",
        "mouse_phenotype", "coessential", "copathway" and "coexpression".

    References
    ----------
    Baptista et al. (2022); Buphamalai et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.rwr(mw.datasets.fetch_human_multiplex(), ["PTPN11", "SOS1"]).top()  # doctest: +SKIP
    """
    chosen = list(_TISSUES) if tissues is None else as_list(tissues)
    require_known("tissues", chosen, _TISSUES, "tissues")
    stems = {name: [stem] for name, stem in _MULTIOME_LAYERS.items()}
    stems |= {"coexpression": [f"coex_{_TISSUES[name]}" for name in chosen]} if chosen else {}
    layers = dict(fetch_gene_networks(folder, mirror=mirror))
    for name, own in stems.items():
        paths = (_obtain(f"{stem}.tsv", folder, mirror, _MULTIOME) for stem in own)
        layers[name] = Layer.from_edges(pd.concat(_pairs(path, header=0) for path in paths))
    with held_warnings():  # the renamings are ours, and nothing for a user to check
        return Multiplex({name: to_gene_symbols(layer) for name, layer in layers.items()})


def _pairs(path: Path, header: int | None) -> pd.DataFrame:
    edges = pd.read_csv(path, sep="\t", header=header, dtype=str, na_filter=False)
    return edges.set_axis(["source", "target"], axis=1)


@working("Fetching Hetionet")
def fetch_hetionet(
    folder: PathLike | None = None, *, cc_by_only: bool = True, mirror: str | None = None
) -> pd.DataFrame:
    """Fetch Hetionet's associations of genes with diseases.

    The first call downloads them into the same cache as `fetch_gene_networks` uses.

    Parameters
    ----------
    folder
        A folder that already holds DaG-association.tsv, at any depth. Nothing is then downloaded.
    cc_by_only
        Keep only the rows under CC BY 4.0. Each row has its own licence.
    mirror
        An address to download that file from, in place of Hetionet's repository. Give this or
        `folder`, not both.

    Returns
    -------
    pandas.DataFrame
        A row for each association: `gene` (a symbol), `disease` (a Disease Ontology id),
        `disease_name`, `sources` and `license`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.datasets.fetch_hetionet().columns.tolist()  # doctest: +SKIP
    ['gene', 'disease', 'disease_name', 'sources', 'license']
    """
    path = _obtain("DaG-association.tsv", folder, mirror, _HETIONET)
    table = pd.read_csv(path, sep="\t", dtype=str, na_filter=False)
    table = table[list(_HETIONET_COLUMNS)].rename(columns=_HETIONET_COLUMNS)
    return table[table["license"] == "CC BY 4.0"].reset_index(drop=True) if cc_by_only else table


def _obtain(name: str, folder: PathLike | None, mirror: str | None, home: str) -> Path:
    if folder is not None and mirror is not None:
        raise InputError("give a folder that holds the files or a mirror to fetch them, not both.")
    address = mirror or home
    if folder is not None:
        if not (found := sorted(Path(folder).expanduser().rglob(name), key=lambda p: len(p.parts))):
            raise InputError(f"{folder} holds no {name}. Get it from {address}/{name}.")
        return found[0]
    import pooch

    cache = pooch.create(
        pooch.os_cache("multiplexwalk"),
        f"{address.rstrip('/')}/",
        registry={name: f"sha256:{_CHECKSUMS[name]}"},
        env="MULTIPLEXWALK_DATA",
    )
    try:
        return Path(cache.fetch(name))
    except (OSError, ValueError) as error:
        raise InputError(
            f"could not download {address}/{name}: {error} "
            "Try again, or save the file yourself and pass its folder."
        ) from error
