from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

numbers = make_pipeline(SimpleImputer(), StandardScaler())
columns = make_column_transformer((numbers, ["age", "spend"]), (OneHotEncoder(), ["plan"]))
pipeline = make_pipeline(columns, KMeans(3, n_init=5, random_state=0))
