"""What programs mean on images, from ASP, Python or the model."""
